"""A merge that is either committed or leaves no trace, even when learnt is killed in it."""

import os
import time
from pathlib import Path

from learnt.base import git, snapshots
from learnt.base.errors import LearntError
from learnt.base.files import write_atomically
from learnt.workshop.remotes import complaint

KEPT = "refs/learnt/interrupted-merge"
_INTENT = "learnt-merging"  # holds both commits while the merge runs
_NAMED = 10
_LOCK_PATIENCE = 2.0  # seconds; git may have outlived learnt
_OURS_WITHIN = 10  # seconds after the merge began; what was written later is somebody's own
# Spelt out, since settings can turn each of them round.
_PLAIN = ("--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash", "--no-overwrite-ignore")


def require_clean(root: Path) -> None:
    if git.own_path(root, "MERGE_HEAD").exists():
        raise LearntError(f"A merge is under way in {root}", "Commit it, or run `git merge --abort`.")
    if files := git.uncommitted_files(root):
        raise LearntError(f"There are uncommitted changes: {_listed(files)}", "Commit or stash them first.")


def merge(root: Path, commit: str, name: str) -> None:
    require_clean(root)
    intent = git.own_path(root, _INTENT)
    write_atomically(intent, f"{git.ask(root, 'rev-parse', 'HEAD')} {commit}".encode())
    done = git.run(root, "merge", *_PLAIN, "--message", _subject(name), commit)
    conflicts = git.unmerged_files(root) if done.returncode else []
    if done.returncode:
        git.run(root, "merge", "--abort")
    intent.unlink()
    if conflicts:
        raise LearntError(
            f"{name} conflicts with this branch in {_listed(conflicts)}",
            f"Nothing was changed. Run `git merge {name}` in {root}, resolve, commit and try again.",
        )
    if done.returncode:
        raise LearntError(
            f"{name} could not be merged: {complaint(done)}", f"Try `git merge {name}` in {root}."
        )


def recover(root: Path) -> None:
    """Undo what an interrupted `merge` left. Anybody else's merge or edits are left alone."""
    intent = git.own_path(root, _INTENT)
    if not intent.exists():
        return
    head, _, commit = intent.read_text(encoding="utf-8").partition(" ")
    began = intent.stat().st_mtime
    _release_index(root, began)
    message = git.own_path(root, "MERGE_MSG")
    if not message.exists() or message.read_bytes().startswith(_subject("").encode()):
        if git.ask(root, "rev-parse", "HEAD") == head:
            _undo(root, commit, began)
        elif git.ask(root, "rev-parse", "--verify", "--quiet", "MERGE_HEAD") == commit:
            git.run(root, "merge", "--quit")  # committed, but not tidied up
    intent.unlink()


def _undo(root: Path, commit: str, began: float) -> None:
    dirty = set(git.uncommitted_files(root))
    if not dirty <= {*git.changed_names(root, f"HEAD...{commit}"), *git.unmerged_files(root)}:
        return
    written = (os.lstat(root / name).st_mtime for name in dirty if os.path.lexists(root / name))
    if max(written, default=began) - began > _OURS_WITHIN:
        return
    if dirty:  # somebody may have begun to resolve it
        tree = snapshots.tree(root)
        kept = git.output(root, "commit-tree", "-p", "HEAD", "-m", "Files of an interrupted merge", tree)
        git.output(root, "update-ref", "--create-reflog", KEPT, kept.decode().strip())
        git.output(root, "add", "--all")  # so that the base's new files go too
    git.output(root, "reset", "--quiet", "--hard")


def _release_index(root: Path, began: float) -> None:
    lock, deadline = git.own_path(root, "index.lock"), time.monotonic() + _LOCK_PATIENCE
    while lock.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    if lock.exists() and 0 <= os.path.getmtime(lock) - began < _OURS_WITHIN:
        lock.unlink(missing_ok=True)


def _subject(name: str) -> str:
    return f"Merge the base, {name}"


def _listed(files: list[str]) -> str:
    shown = ", ".join(name if name.isprintable() else repr(name) for name in files[:_NAMED])
    return shown + (f" and {len(files) - _NAMED} more" if files[_NAMED:] else "")
