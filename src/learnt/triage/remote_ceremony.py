"""A pull request's ceremony from what the API shows of it. Its code is never fetched."""

from collections.abc import Sequence

from msgspec.structs import replace

from learnt.base import commits, git
from learnt.forge.things import ChangedFile, PullRequest, Readiness
from learnt.lessons.memory import Memory
from learnt.review.ceremony.deciding import Ceremony, decide
from learnt.review.diff import Diff, FileChange, Line, hunks_of

_LETTERS = {"added": "A", "copied": "A", "removed": "D", "renamed": "R", "changed": "T"}


def ceremony_of(memory: Memory, pr: PullRequest, state: Readiness, files: Sequence[ChangedFile]) -> Ceremony:
    root = memory.project.root
    # Only .gitattributes is read from it. Not HEAD, which may be the pull request itself.
    base = (
        commits.resolve(root, state.base)
        or commits.resolve(root, f"refs/remotes/origin/{pr.base_branch}")
        or git.empty_tree(root)
    )
    decided = decide(
        memory, Diff(root, pr.branch, pr.base_branch, base, pr.head, "", tuple(map(_change, files)))
    )
    is_partial = len(files) < state.changed_files or any(
        file.lines and not file.patch.raw and file.path not in decided.uncounted for file in files
    )
    if is_partial and decided.level != "full":
        return replace(
            decided, level="full", shadow=False, reasons=("GitHub does not show all of the change",)
        )
    return decided


def _change(file: ChangedFile) -> FileChange:
    # Lines that GitHub counts but does not show still add to the size.
    unseen = ((Line("+", 0, ""),) * file.lines,) if file.lines else ()
    return FileChange(
        file.path,
        file.old_path,
        _LETTERS.get(file.status, "M"),
        old_blob="",
        new_blob="",
        is_binary=not file.lines and file.status != "renamed",
        hunks=hunks_of(file.patch.raw) or unseen,
    )
