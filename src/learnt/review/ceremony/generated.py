"""Lock files and generated files. Marks are read before the change, so that it cannot excuse itself."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.base import git
from learnt.review.ceremony import rules
from learnt.review.ceremony.classifying import rooted
from learnt.review.diff import Diff, FileChange

_UNIX_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)  # Windows has neither
_HEADER = 500  # bytes


def find(diff: Diff) -> set[str]:
    if not (files := [file for file in diff.files if not file.is_submodule]):
        return set()
    declared = _declared(diff, {path for file in files for path in (file.path, file.old_path)})

    def is_known(path: str) -> bool:
        return path in declared or bool(
            rules.LOCK.search(rooted(path)) or rules.GENERATED.search(rooted(path))
        )

    named = {file.path for file in files if is_known(file.path) and is_known(file.old_path)}
    edited = [file for file in files if file.status == "M" and file.path not in named]
    marked = [file for file in edited if file.old_blob and _has_mark(_header(diff.root / file.path))]
    return named | set(_marked_before(diff.root, marked))


def _declared(diff: Diff, paths: set[str]) -> set[str]:
    """`linguist-generated`, by the .gitattributes of the merge base."""
    with TemporaryDirectory(prefix="learnt-") as folder:
        scratch = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.output(diff.root, "read-tree", diff.base, variables=scratch)
        question = ("check-attr", "--cached", "--stdin", "-z", "linguist-generated")
        answer = git.output(diff.root, *question, given="\0".join(paths).encode(), variables=scratch)
    fields = answer.decode(errors="replace").split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}


def _marked_before(root: Path, files: Sequence[FileChange]) -> Iterator[str]:
    if not files:
        return
    blobs = "\n".join(file.old_blob for file in files).encode()
    contents = git.output(root, "cat-file", "--batch", "--buffer", given=blobs)
    position = 0
    for file in files:
        start = contents.index(b"\n", position) + 1
        size = int(contents[position:start].split()[2])
        position = start + size + 1
        if _has_mark(contents[start : start + min(size, _HEADER)]):
            yield file.path


def _header(path: Path) -> bytes:
    """From disk, which is many times faster than from git. A link has none."""
    try:
        with open(os.open(path, os.O_RDONLY | _UNIX_FLAGS), "rb", buffering=0) as file:
            return file.read(_HEADER) or b""
    except OSError:
        return b""


def _has_mark(header: bytes) -> bool:
    return b"generated" in header.lower() and rules.GENERATED_MARK.search(header) is not None
