"""The rows of git's `--raw -z` listing of changed files."""

from collections.abc import Iterator
from typing import NamedTuple


class Row(NamedTuple):
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    status: str  # git's letter: A, M, D, R or T
    old_path: bytes  # differs after a rename
    path: bytes


def rows(listing: bytes) -> Iterator[Row]:
    fields = filter(None, listing.split(b"\0"))
    for summary in fields:
        yield row(summary, fields)


def row(summary: bytes, fields: Iterator[bytes]) -> Row:
    """Takes its one or two paths from the fields that follow."""
    old_mode, new_mode, old_blob, new_blob, status = summary.decode().strip().removeprefix(":").split()
    old_path = next(fields)
    path = next(fields) if status[0] == "R" else old_path
    return Row(old_mode, new_mode, old_blob, new_blob, status[0], old_path, path)
