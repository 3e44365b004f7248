"""Finds the work tree around a folder by reading `.git`, since a hook has no time to run git."""

import os

_BRANCHES = "refs/heads/"
_KEPT_IN_REFTABLE = "refs/heads/.invalid"


def find_root(folder: str) -> str:
    """The nearest work tree that holds `folder`; outside git, the folder itself."""
    start = current = real_path(folder)
    while not is_root(current):
        parent = os.path.dirname(current)
        if parent == current:
            return start
        current = parent
    return current


def real_path(path: str) -> str:
    """Also of a path that a model made up: the system refuses even to look for one with a NUL in it."""
    return os.path.realpath(path.replace("\0", "\ufffd"))


def is_root(folder: str) -> bool:
    """An empty `.git` folder, as sandboxes leave behind, makes no repository."""
    marker = os.path.join(folder, ".git")
    return os.path.exists(os.path.join(marker, "HEAD")) or os.path.isfile(marker)


def common_folder(root: str) -> str:
    """The git folder that all worktrees of a repository share."""
    own = _own_folder(root)
    pointer = os.path.join(own, "commondir")
    return os.path.realpath(os.path.join(own, _first_line(pointer)) if os.path.isfile(pointer) else own)


def main_root(root: str) -> str:
    """The main worktree; for a bare repository or a submodule, its git folder."""
    common = common_folder(root)
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def line_of_work(root: str) -> str:
    """The branch, also during a rebase; empty outside git. A detached HEAD is named after its work tree."""
    if not is_root(root):
        return ""
    for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
        path = os.path.join(_own_folder(root), name)
        reference = _first_line(path).removeprefix("ref: ") if os.path.isfile(path) else ""
        if reference == _KEPT_IN_REFTABLE:
            from pathlib import Path

            from learnt.base import git

            reference = git.ask(Path(root), "symbolic-ref", "HEAD")
        if reference.startswith(_BRANCHES):
            return os.fsencode(reference[len(_BRANCHES) :]).decode(errors="replace")
    # No branch's name has a space, so these never collide with one.
    return f"detached in {os.fsencode(root).decode(errors='replace')}"


def relative_to(root: str, path: str, cwd: str = "") -> str | None:
    """`path` as lessons name it, or None if it lies outside the work tree."""
    absolute = os.path.normpath(os.path.join(cwd or root, path))
    prefix = os.path.join(root, "")
    if not absolute.startswith(prefix):
        absolute = real_path(absolute)
    return absolute[len(prefix) :].replace(os.sep, "/") if absolute.startswith(prefix) else None


def _own_folder(root: str) -> str:
    marker = os.path.join(root, ".git")
    return (
        os.path.join(root, _first_line(marker).removeprefix("gitdir: ")) if os.path.isfile(marker) else marker
    )


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline()).strip()
