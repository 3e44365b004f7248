"""Streams a transcript in JSON Lines that its agent may still be writing."""

import codecs
import errno
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from learnt.agents.payload import encodable
from learnt.agents.protocol import Reading
from learnt.base.files import open_text

Record = TypeVar("Record")

# Room for a prompt with several screenshots. A longer line counts as bad and is never held whole.
LONGEST_LINE = 16 * 1024 * 1024
LARGEST_DOCUMENT = 200_000_000

_BUFFER = 256 * 1024
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_PADDING = "\ufeff\0 \t\r\n"  # a crash can leave zeros before the next record


def records(
    reading: Reading, decoder: msgspec.json.Decoder[Record]
) -> Iterator[tuple[int, int, Record | None]]:
    """From `reading.offset` on: where each line starts and ends, and its record if it has one.

    Bad lines are counted. A last line that is still being written is left for the next pass.
    """
    with reading.path.open("rb", buffering=_BUFFER) as file:
        encoding = _UTF16.get(file.read(2))
        if reading.offset > file.seek(0, io.SEEK_END):
            reading.offset = 0  # the file was replaced by a shorter one
        start = end = file.seek(reading.offset)
        for piece, size in _utf16_pieces(file, encoding) if encoding else _pieces(file):
            is_whole_line = start == end
            end += size
            record = _decode(piece, decoder) if is_whole_line else None
            if record is None and not piece.endswith(b"\n"):
                continue
            if record is None and (not is_whole_line or _as_text(piece)):
                reading.bad_lines += 1
            yield start, end, record
            start = end


def whole_text(path: Path) -> str:
    """A transcript that is one document, and so cannot be streamed. Fails as an unreadable file does."""
    if path.stat().st_size > LARGEST_DOCUMENT:
        cause = f"It is larger than {LARGEST_DOCUMENT // 1_000_000} MB, the limit unless it is JSON Lines"
        raise OSError(errno.EFBIG, cause, str(path))
    with open_text(path, errors="replace") as file:
        return file.read()


def head_text(head: bytes) -> str:
    """The first bytes of a file as text, for telling its format."""
    return head.decode(_UTF16.get(head[:2], "utf-8"), "replace").lstrip(_PADDING)


def _pieces(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    while piece := file.readline(LONGEST_LINE):
        yield piece, len(piece)


def _utf16_pieces(file: BinaryIO, encoding: str) -> Iterator[tuple[bytes, int]]:
    with io.TextIOWrapper(file, encoding, errors="replace", newline="\n") as text:
        while piece := text.readline(LONGEST_LINE):
            yield piece.encode(), len(piece.encode(encoding))


def _decode(line: bytes, decoder: msgspec.json.Decoder[Record]) -> Record | None:
    try:
        return decoder.decode(line)
    except (msgspec.ValidationError, RecursionError):
        return None
    except ValueError:
        return _decode_leniently(line, decoder)


def _decode_leniently(line: bytes, decoder: msgspec.json.Decoder[Record]) -> Record | None:
    """msgspec refuses byte order marks, invalid UTF-8 and lone surrogates, none of which spoil a record."""
    if not line.rstrip().endswith(b"}"):
        return None
    try:
        value = json.loads(_as_text(line), strict=False)
        return decoder.decode(encodable(json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None


def _as_text(line: bytes) -> str:
    return line.decode(errors="replace").strip(_PADDING)
