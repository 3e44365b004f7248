"""The `temporal` extra, which one machine does without."""

from importlib.util import find_spec

from learnt.base import extras
from learnt.base.errors import LearntError


def require() -> None:
    if find_spec("temporalio") is None:
        raise LearntError(
            "Building on several machines needs the temporal extra", extras.next_step("temporal")
        )
