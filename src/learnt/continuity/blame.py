"""Which commits wrote the lines that a commit changed or removed."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from learnt.base import commits, git

_MOST_RANGES = 200  # of one file
_BLOBS = re.compile(rb"index (\w+)\.\.(\w+)")
_HUNK = re.compile(rb"@@ -(\d+)(?:,(\d+))? ")
_BLAME_ENTRY = re.compile(rb"([0-9a-f]{40,64}) \d+ \d+ \d+$")
_NO_FETCH = ("-c", "protocol.allow=never")
_DIFF = (*_NO_FETCH, "diff-tree", "-r", "-M", "--no-commit-id", "--diff-filter=MDR")
# A file of ignored revisions that is configured but missing would stop git.
_BLAME = (*_NO_FETCH, "blame", "--incremental", "--root", "-w", "--no-textconv", "--no-ignore-revs-file")


def authors_of_old_lines(root: Path, commit: str, since: datetime | None) -> dict[str, set[str]]:
    """Commit ids, each with the paths of its lines as they were named just before `commit`.

    Changes of white space and lines older than `since` blame nobody. Raises if git lacks the contents.
    """
    ranges = _old_ranges(root, commit)
    found = defaultdict(set)
    for blobs, path in _changed_files(root, commit):
        if lines := ranges.get(blobs, [])[:_MOST_RANGES]:
            options = (*commits.newer_than(since), *lines, f"{commit}^")
            for author in _named_in(git.output(root, *_BLAME, *options, "--", os.fsdecode(path))):
                found[author].add(path.decode(errors="replace"))
    return dict(found)


def _changed_files(root: Path, commit: str) -> Iterator[tuple[tuple[bytes, bytes], bytes]]:
    pieces = iter(git.output(root, *_DIFF, "--raw", "-z", commit).split(b"\0")[:-1])
    for header in pieces:
        mode, _, before, after, status = header.split()
        path = next(pieces, b"")
        if status.startswith(b"R"):
            next(pieces, None)
        if mode != b":160000":  # a submodule has no lines
            yield (before, after), path


def _old_ranges(root: Path, commit: str) -> dict[tuple[bytes, bytes], list[str]]:
    """By the ids of a file's two versions, since a patch quotes paths in several ways."""
    ranges: dict[tuple[bytes, bytes], list[str]] = {}
    current: list[str] = []
    for line in git.output(root, *_DIFF, "--patch", "-U0", "-w", "--full-index", commit).split(b"\n"):
        if blobs := _BLOBS.match(line):
            current = ranges[blobs[1], blobs[2]] = []
        elif (hunk := _HUNK.match(line)) and (count := int(hunk[2] or 1)):
            current.append(f"-L{int(hunk[1])},+{count}")
    return ranges


def _named_in(blame: bytes) -> set[str]:
    """A boundary commit stands for all that is older."""
    named, boundary = set(), set()
    current = ""
    for line in blame.split(b"\n"):
        if entry := _BLAME_ENTRY.match(line):
            named.add(current := entry[1].decode())
        elif line == b"boundary":
            boundary.add(current)
    return named - boundary
