"""The one record that the start of an id stands for."""

from collections.abc import Mapping
from typing import TypeVar

from learnt.base.errors import LearntError

_Record = TypeVar("_Record")


def by_prefix(
    records: Mapping[str, _Record], name: str, noun: str, next_step: str, *, shortest: int = 4
) -> _Record:
    if len(name) < shortest:
        raise LearntError(f"{name!r} is too short for an id", f"Give at least {shortest} of its characters.")
    match [key for key in records if key.startswith(name.lower())]:
        case [key]:
            return records[key]
        case []:
            raise LearntError(f"There is no {noun} {name!r}", next_step)
        case several:
            raise LearntError(f"{name!r} could be any of {', '.join(several[:5])}", "Give more of the id.")
