"""Takes back what a set-up did to `git status`, and keeps the uncommitted work that was there before."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from learnt.base import git
from learnt.workshop.worktrees import git_folder

# Where installs go. After a kill these may be half filled already.
_INSTALL_FOLDERS = (".venv/", "node_modules/")


@contextmanager
def taken_back(worktree: Path) -> Iterator[None]:
    for name in _untracked(worktree):
        if name in _INSTALL_FOLDERS:
            _hide(worktree / name)
    scratch = git_folder(worktree) / "learnt-set-up.index"
    scratch.with_suffix(".index.lock").unlink(missing_ok=True)
    index, own = git_folder(worktree) / "index", {"GIT_INDEX_FILE": str(scratch)}
    staged = git.ask(worktree, "write-tree")  # none during a conflict
    shutil.copy2(index, scratch)  # with its time, by which git knows which entries to distrust
    git.output(worktree, "add", "--all", variables=own)
    try:
        yield
    finally:
        # Tracked files first, since one of them may be a .gitignore.
        changed = git.output(worktree, "diff", "--name-only", "--no-renames", "-z", variables=own)
        git.output(worktree, "checkout-index", "--force", "-z", "--stdin", given=changed, variables=own)
        for name in _untracked(worktree, own):
            if name.endswith("/"):
                _hide(worktree / name)
            else:
                (worktree / name).unlink()
        if staged and git.ask(worktree, "write-tree") != staged:
            git.output(worktree, "read-tree", staged)
        scratch.unlink()


def _untracked(worktree: Path, variables: dict[str, str] | None = None) -> list[str]:
    """A folder in which nothing is tracked is one name, which ends with a slash."""
    asked = ("ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
    return os.fsdecode(git.output(worktree, *asked, variables=variables)).split("\0")[:-1]


def _hide(folder: Path) -> None:
    with (folder / ".gitignore").open("a", encoding="utf-8") as file:
        file.write("\n*\n")
