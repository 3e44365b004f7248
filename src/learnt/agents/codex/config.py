"""Codex's config.toml, read so that it can be written back as it was saved."""

import codecs
from pathlib import Path
from typing import Any

from learnt.agents.protocol import FileChange
from learnt.base.errors import LearntError

NEXT_STEP = "The file is untouched; fix it and run this again."


class Config:
    """A missing file reads as an empty one."""

    def __init__(self, path: Path) -> None:
        import tomllib  # slow to import, and `status` does not read this file

        self.path = path
        self.exists = path.exists()
        try:
            saved = path.read_bytes() if self.exists else b""
            self._mark = codecs.BOM_UTF8 if saved.startswith(codecs.BOM_UTF8) else b""
            self.text = saved.removeprefix(self._mark).decode()
            self.settings = tomllib.loads(self.text)
        except OSError as error:
            raise LearntError(f"Cannot read {path}: {error.strerror}", NEXT_STEP) from error
        except (ValueError, RecursionError) as error:
            raise LearntError(f"{path}: not valid TOML ({error})", NEXT_STEP) from error

    def setting(self, *keys: str) -> Any:
        value: Any = self.settings
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def saving(self, text: str) -> FileChange:
        return FileChange(self.path, self._mark + text.encode())

    def deletion(self) -> FileChange:
        # The link was the user's; only the file that it points to is ours.
        return FileChange(self.path.resolve() if self.path.is_symlink() else self.path, None)
