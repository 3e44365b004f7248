"""Reading what people saved, and writing so that a crash leaves the old or the new file."""

import codecs
import io
import os
import stat
from pathlib import Path
from typing import TextIO

from learnt.base.errors import LearntError

DRAFTS = ".*.tmp"  # what `write_atomically` leaves if it is killed
LONGEST_TEXT_FILE = 1_000_000  # characters


def encoding_of(head: bytes) -> str:
    """The codec for a file that starts with `head`; it drops the byte order mark."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def open_text(path: Path, errors: str = "strict") -> TextIO:
    """Open a user's file, whatever its byte order mark and line ends."""
    file = path.open("rb")  # only once, since a pipe gives its start only once
    return io.TextIOWrapper(file, encoding_of(file.peek(2)), errors)


def read_text(path: Path, longest: int = LONGEST_TEXT_FILE, fallback: str = "") -> str:
    """`fallback` is the encoding to assume for a file that is neither UTF-8 nor UTF-16."""
    try:
        with open_text(path) as file:
            text = file.read(longest + 1)
    except UnicodeError as error:
        if not fallback:
            raise LearntError(f"{path} is not UTF-8 or UTF-16 text", "Save it as UTF-8.") from error
        with path.open(encoding=fallback, errors="replace") as file:
            text = file.read(longest + 1)
    if len(text) > longest:
        raise LearntError(f"{path} is longer than {longest:,} characters", "Shorten it.")
    return text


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
