"""Reading what people saved, and writing so that a crash leaves the old or the new file."""

import codecs
import os
import stat
from pathlib import Path
from typing import TextIO

from learnt.base.errors import LearntError

DRAFTS = ".*.tmp"  # what `write_atomically` leaves if it is killed


def encoding_of(head: bytes) -> str:
    """The codec for a file that starts with `head`; it drops the byte order mark."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def open_text(path: Path, errors: str = "strict") -> TextIO:
    """Open a user's file, whatever its byte order mark and line ends."""
    with path.open("rb") as file:
        encoding = encoding_of(file.read(2))
    return path.open(encoding=encoding, errors=errors)


def read_text(path: Path) -> str:
    try:
        with open_text(path) as file:
            return file.read()
    except UnicodeError as error:
        raise LearntError(f"{path} is not UTF-8 or UTF-16 text", "Save it as UTF-8.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file whole. A symlink is followed and the mode is kept; a new file is private."""
    import tempfile  # slow to import, and readers never need it

    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            os.chmod(draft, stat.S_IMODE(path.stat().st_mode))
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
