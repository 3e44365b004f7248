"""A project's past health runs."""

from collections.abc import Iterable

from learnt.store import layout
from learnt.store.health import HealthRecord, record_from
from learnt.store.journal import Journal, locked
from learnt.store.projects import Project


def read(project: Project) -> list[HealthRecord]:
    """Oldest first. A row that a merge or an import repeated counts once."""
    records = filter(None, map(record_from, _journal(project)))
    distinct = {(each.ts, each.branch, each.tree, each.score): each for each in records}
    return sorted(distinct.values(), key=lambda record: record.ts)


def append(project: Project, records: Iterable[HealthRecord]) -> None:
    with locked(project.folder):
        _journal(project).append(records)


def for_tree(project: Project, tree: str) -> HealthRecord | None:
    """The latest run that checked all of exactly this tree."""
    fitting = (each for each in reversed(read(project)) if tree and each.tree == tree and not each.partial)
    return next(fitting, None)


def _journal(project: Project) -> Journal[object]:
    return Journal(project.folder / layout.HEALTH, object)
