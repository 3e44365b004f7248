"""Brings the swarm's branch into a workstream's and checks it there, so that the swarm's is never broken."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from learnt.base import git
from learnt.base.errors import LearntError
from learnt.continuity.health.measuring import measure
from learnt.lessons.memory import Memory
from learnt.workshop import committing, health_problems

Mend = Callable[[list[str]], None]  # has an agent work on these problems

_MARKER = re.compile(rb"^(?:<{7,}|>{7,}) ", re.MULTILINE)


def bring_in(memory: Memory, tip: str, step: str, mend: Mend) -> None:
    """Each step sees what is there, so a merge that was cut short goes on."""
    root = memory.project.root
    if git.has_commit(root, "MERGE_HEAD"):
        _finish(memory, step, mend)
    _commit(memory, git.merge_base(root, tip), "Commit what was left in the worktree", step)
    if git.merge_base(root, tip) == tip:
        return
    done = git.run(root, "merge", "--no-ff", "--no-squash", "--no-commit", tip)
    if not git.has_commit(root, "MERGE_HEAD"):
        raise LearntError(f"git could not merge: {' '.join(done.stderr.split())}")
    _finish(memory, step, mend)


def keep_healthy(memory: Memory, tip: str, baseline: Collection[str], step: str, mend: Mend) -> None:
    """Nothing may fail that did not fail before. The builder gets one try."""
    if problems := _new_problems(memory, baseline):
        mend(problems)
        _commit(memory, tip, "Mend what the checks found", step)
        if problems := _new_problems(memory, baseline):
            raise LearntError(f"The checks fail after its merge: {' '.join(problems[0].splitlines()[:3])}")


def require_whole(root: Path, start: str, tip: str) -> None:
    """Whoever mends may also abort the merge, or stage and commit its markers."""
    if git.merge_base(root, tip) != tip:
        raise LearntError("The merge of the other workstreams was undone", "Run it again.")
    contested = set(git.changed_names(root, start, tip)) & set(git.changed_names(root, tip, "HEAD"))
    if marked := sorted(
        name
        for name in contested
        if len(_MARKER.findall(_stored(root, "HEAD", name))) > len(_MARKER.findall(_stored(root, tip, name)))
    ):
        raise LearntError(f"Conflict markers are left in {', '.join(marked)}", "Remove them in its worktree.")


def _finish(memory: Memory, step: str, mend: Mend) -> None:
    root = memory.project.root
    if conflicts := [name for name in git.unmerged_files(root) if not _is_blended(root, name)]:
        before = {name: _content(root / name) for name in conflicts}
        mend([f"A merge left conflicts in {', '.join(conflicts)}. Resolve them, keeping both intents."])
        # A binary or deleted file has no markers: untouched, it would silently keep one side.
        untouched = {name for name in git.unmerged_files(root) if _content(root / name) == before.get(name)}
        if left := [name for name in conflicts if name in untouched or _MARKER.search(_content(root / name))]:
            raise LearntError(
                f"A conflict in {', '.join(left)} was not resolved", "Resolve it and `git add` it."
            )
    git.output(root, "add", "--update")
    _commit(memory, "MERGE_HEAD", "Merge the other workstreams", step)


def _is_blended(root: Path, name: str) -> bool:
    """Resolved by hand or just before a kill, though not staged."""
    sides = [git.ask(root, "rev-parse", "--verify", "--quiet", f":{stage}:{name}") for stage in (2, 3)]
    now = _content(root / name)
    if not all(sides) or not now or _MARKER.search(now) or (root / name).is_symlink():
        return False
    return git.ask(root, "hash-object", "--", name) not in sides


def _stored(root: Path, where: str, name: str) -> bytes:
    """Empty where there is no such file."""
    try:
        return git.output(root, "cat-file", "blob", f"{where}:{name}")
    except LearntError:
        return b""


def _new_problems(memory: Memory, baseline: Collection[str]) -> list[str]:
    report = measure(memory)
    committing.clear(memory.project.root)
    is_worse = any(key not in baseline for key in health_problems.of(report))
    return (
        list(health_problems.described(report, baseline))
        if is_worse and any(each.has_failed for each in report.results)
        else []
    )


def _commit(memory: Memory, theirs: str, subject: str, step: str) -> None:
    root = memory.project.root
    if not (git.uncommitted_files(root) or git.has_commit(root, "MERGE_HEAD")):
        return
    if objections := committing.commit(memory, theirs, subject, step):
        raise LearntError(objections[0])


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
