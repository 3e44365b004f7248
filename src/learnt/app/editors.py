"""Keeps the lessons in editors' rule files fresh, in every work tree that has one installed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from learnt.agents.editors.table import EDITORS, Editor
from learnt.base.clock import now
from learnt.base.errors import LearntError
from learnt.lessons.book import STATUS
from learnt.lessons.memory import Memory
from learnt.reflex import delivery
from learnt.store import documents, layout
from learnt.store.journal import locked

_STATE = "editors.json"
# More than the largest file can hold.
_MOST_LESSONS = 200
_BEST = (
    f"id IN (SELECT id FROM lessons WHERE {STATUS} = 'active' "
    "AND NOT instr(' ' || loaded_by || ' ', ' ' || :editor || ' ') "
    f"ORDER BY standing DESC, base DESC, confirmed DESC LIMIT {_MOST_LESSONS})"
)


class _Install(msgspec.Struct):
    """The editors of one work tree."""

    project: str
    editors: list[str]
    stamp: str = ""  # of all that the rule files were last made from


def refresh(memory: Memory) -> list[str]:
    """Call after changing lessons. Returns what went wrong, which must not fail the caller's own work."""
    return refresh_store(memory.project.home)


def refresh_store(home: Path) -> list[str]:
    """Every work tree is looked at, since worktrees share their lessons and all share the global ones."""
    try:
        if all(install.stamp == _stamp(home, root, install) for root, install in _load(home).items()):
            return []
        with _changing(home) as installs:
            return [problem for root, install in installs.items() for problem in _renew(home, root, install)]
    except (LearntError, OSError) as error:
        return [f"editors' rule files may be out of date: {error}"]


def installed(memory: Memory) -> dict[Path, list[str]]:
    """The editors' names, for each work tree that still exists."""
    installs = _load(memory.project.home).items()
    return {Path(root): install.editors for root, install in installs if Path(root).is_dir()}


def keep_fresh(memory: Memory, editors: Sequence[Editor]) -> None:
    if editors:
        with _changing(memory.project.home) as installs:
            install = installs.setdefault(str(memory.project.root), _Install(memory.project.id, []))
            install.editors = sorted({*install.editors, *(editor.name for editor in editors)})


def let_go(memory: Memory, editors: Sequence[Editor]) -> None:
    if editors:
        with _changing(memory.project.home) as installs:
            if install := installs.get(str(memory.project.root)):
                install.editors = sorted(set(install.editors) - {editor.name for editor in editors})


def lesson_lines(memory: Memory, editor: Editor) -> list[str]:
    """Standing lessons first, then the surest; none from a file that the editor reads itself."""
    if (memory.project.home / layout.PAUSED).exists():
        return []
    lessons = memory.holding(_BEST, editor=editor.name)
    lessons.sort(key=lambda lesson: (not lesson.standing, -lesson.confidence, lesson.key))
    return [delivery.line(lesson.card, now().timestamp()) for lesson in lessons]


def _renew(home: Path, root: str, install: _Install) -> list[str]:
    """A block that the user removed stays away."""
    # Every command imports this module, and few get this far.
    from learnt.agents.editors.rule_file import RuleFile
    from learnt.app.receipts import apply

    if install.stamp == _stamp(home, root, install):
        return []
    problems = []
    # Taken first: a lesson that is added meanwhile then makes the stamp stale, not wrong.
    sources = _stamp_of_lessons(home, install)
    if Path(root).is_dir():
        memory = Memory.at(Path(root))
        install.project = memory.project.id
        for editor in _editors(install):
            try:
                if (rules := RuleFile(editor, Path(root))).has_block:
                    apply(rules.install(lesson_lines(memory, editor), []).changes)
            except (LearntError, OSError) as error:
                problems.append(f"the lessons in {Path(root, editor.rules)} are out of date: {error}")
    if not problems:
        install.stamp = sources + _stamp_of_rules(root, install)
    return problems


def _stamp(home: Path, root: str, install: _Install) -> str:
    return _stamp_of_lessons(home, install) + _stamp_of_rules(root, install)


def _stamp_of_lessons(home: Path, install: _Install) -> str:
    """With the day, since lessons also fade by themselves."""
    books = [home / layout.PROJECTS / install.project, home / layout.GLOBAL]
    return f"{now().date()} {_stamp_of([home / layout.PAUSED, *(book / layout.LESSONS for book in books)])}"


def _stamp_of_rules(root: str, install: _Install) -> str:
    """A checkout can bring back an older block."""
    return _stamp_of([Path(root, editor.rules) for editor in _editors(install)])


def _stamp_of(paths: list[Path]) -> str:
    found = [path.stat() if path.exists() else None for path in paths]
    return layout.digest(repr([stat and (stat.st_size, stat.st_mtime_ns) for stat in found]))


def _editors(install: _Install) -> list[Editor]:
    return [EDITORS[name] for name in install.editors if name in EDITORS]


def _load(home: Path) -> dict[str, _Install]:
    remedy = "Delete it and install the editors again."
    return documents.load(home / _STATE, dict[str, _Install], remedy) or {}


@contextmanager
def _changing(home: Path) -> Iterator[dict[str, _Install]]:
    """Under a lock, so that a slow refresh cannot write back a lesson that was just forgotten."""
    with locked(home, "editors"):
        installs = _load(home)
        yield installs
        in_use = {root: install for root, install in installs.items() if install.editors}
        documents.save(home / _STATE, in_use)
