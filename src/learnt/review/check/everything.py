"""Every guard that applies to a work tree: the user's, and those that the team shares on the base."""

from collections.abc import Callable, Iterable

from learnt.lessons.memory import Memory
from learnt.review.check import changes, checking, shared_guards


def check(
    memory: Memory, base: str | None, *, staged: bool = False, warn: Callable[[Iterable[str]], object] = list
) -> checking.Report:
    root = memory.project.root
    diff = changes.staged(root) if staged else changes.in_work_tree(root, base)
    shared, problems = ([], []) if base is None else shared_guards.on_base(root, base)
    warn(f"{base}:{problem}" for problem in problems)
    return checking.check(
        shared_guards.combined(memory.guarded(), shared), shared_guards.without_lesson_text(diff)
    )
