"""Lock files and generated files. Marks are read before the change, so that it cannot excuse itself."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.base import git
from learnt.review.ceremony import rules
from learnt.review.ceremony.classifying import rooted
from learnt.review.diff import Diff, FileChange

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
    marked = list(_marked(diff.root, edited, [file.old_blob for file in edited]))
    return named | {file.path for file in _marked(diff.root, marked, [file.new_blob for file in marked])}


def _declared(diff: Diff, paths: set[str]) -> set[str]:
    """`linguist-generated`, by the .gitattributes of the merge base."""
    with TemporaryDirectory(prefix="learnt-") as folder:
        scratch = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.output(diff.root, "read-tree", diff.base, variables=scratch)
        question = ("check-attr", "--cached", "--stdin", "-z", "linguist-generated")
        answer = git.output(diff.root, *question, given="\0".join(paths).encode(), variables=scratch)
    fields = answer.decode(errors="replace").split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}


def _marked(root: Path, files: Sequence[FileChange], blobs: Sequence[str]) -> Iterator[FileChange]:
    if not files:
        return
    contents = git.output(root, "cat-file", "--batch", "--buffer", given="\n".join(blobs).encode())
    position = 0
    for file in files:
        start = contents.index(b"\n", position) + 1
        size = int(contents[position:start].split()[2])
        position = start + size + 1
        header = contents[start : start + min(size, _HEADER)]
        if b"generated" in header.lower() and rules.GENERATED_MARK.search(header):
            yield file
