"""Codex's config.toml, read so that it can be written back as it was saved."""

from pathlib import Path
from typing import Any

from learnt.agents.saved_file import NEXT_STEP, SavedFile
from learnt.base.errors import LearntError


class Config(SavedFile):
    def __init__(self, path: Path) -> None:
        import tomllib  # slow to import, and `status` does not read this file

        super().__init__(path)
        try:
            self.settings = tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise LearntError(f"{path}: not valid TOML ({error})", NEXT_STEP) from error

    def setting(self, *keys: str) -> Any:
        value: Any = self.settings
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value
