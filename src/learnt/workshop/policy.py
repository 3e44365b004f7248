"""A change is judged by the settings of its base, so that it cannot lower its own gates."""

from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.base import config
from learnt.base.errors import LearntError
from learnt.lessons.memory import Memory
from learnt.review.diff import text_at
from learnt.store import layout

LEAST_HEALTH = 7.0


def under_base_config(root: Path, base_commit: str) -> Memory:
    memory = Memory.at(root)
    with TemporaryDirectory(prefix="learnt-") as folder:
        copy = Path(folder, config.REPOSITORY_FILE)
        copy.parent.mkdir()
        copy.write_text(text_at(root, base_commit, config.REPOSITORY_FILE) or "", encoding="utf-8")
        try:
            memory.config = config.load(memory.project.home / layout.CONFIG, Path(folder))
        except LearntError as error:
            raise LearntError(
                str(error).replace(str(copy), f"The base's {config.REPOSITORY_FILE}")
            ) from error
    return memory
