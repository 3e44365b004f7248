"""Gathers the history from the journals and from git."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from learnt.base import commits
from learnt.base.clock import now
from learnt.base.errors import LearntError
from learnt.continuity import regressions
from learnt.continuity.health import history as health_history
from learnt.review.ceremony.classifying import classes_of_path
from learnt.review.ledger import Ledger
from learnt.review.trust import attribution
from learnt.review.trust.history import History, Setback, distinct_changes
from learnt.store.projects import Project

_BRANCH_AGE = timedelta(days=90)  # how long before its review a change may have been committed


def read(project: Project) -> History:
    return traced(project, recorded(project))


def recorded(project: Project) -> History:
    """Without asking git."""
    ledger = Ledger(project)
    reported = (
        Setback(each.ts, "reported", each.classes, (), each.commit, each.reason)
        for each in ledger.regressions
    )
    return History(
        now(), distinct_changes(ledger.reviews), tuple(reported), tuple(health_history.read(project))
    )


def traced(project: Project, history: History) -> History:
    """With the reverts and fixes of reviewed changes, and with the changes that reports blame."""
    if not history.changes or not commits.resolve(project.root):
        return history
    start = history.changes[0].first.ts
    try:
        repairs = regressions.find(project.root, since=start, blame_since=start - _BRANCH_AGE)
        ids = {name for each in repairs.found if each.blamed for name in (each.commit.id, *each.blamed)}
        ids |= {commits.resolve(project.root, each.commit) for each in history.setbacks if each.commit}
        landed = attribution.read(project.root, ids - {""})
    except LearntError:
        return replace(history, unknown_until=history.now)
    source = attribution.Attribution(history.changes)
    setbacks = [
        replace(each, changes=tuple(change.id for change in source.likely(landed[each.commit])))
        if each.commit in landed
        else each
        for each in history.setbacks
    ]
    for repair in repairs.found:
        setbacks += _setback(repair, landed, source)
    setbacks.sort(key=lambda each: each.ts)
    return replace(history, setbacks=tuple(setbacks), unknown_until=repairs.unknown_until)


def _setback(
    repair: regressions.Regression, landed: dict[str, attribution.Landed], source: attribution.Attribution
) -> Iterator[Setback]:
    commit = repair.commit
    # A fix that was reviewed as part of the change is how that change was finished.
    finished = {change.id for change in source.certain(landed[commit.id])} if commit.id in landed else set()
    blamed = [
        (change, {name for path in paths for name in classes_of_path(path)})
        for cause, paths in repair.blamed.items()
        if cause in landed
        for change in source.likely(landed[cause])
        if change.first.ts.replace(microsecond=0) <= commit.committed
        and (repair.kind == "revert" or change.id not in finished)
    ]
    if blamed:
        classes = {name for change, touched in blamed for name in touched & change.classes or change.classes}
        changes = tuple(sorted({change.id for change, _ in blamed}))
        # git keeps whole seconds; the reviews within this one count as earlier.
        moment = commit.committed + timedelta(seconds=1)
        yield Setback(moment, repair.kind, tuple(sorted(classes)), changes, commit.id, commit.subject)
