"""Holds each health score against what later happened to the commits that it measured."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from learnt.app.retro.period import MOST_COMMITS, Period
from learnt.base import commits, git
from learnt.base.commits import Commit
from learnt.continuity import regressions
from learnt.continuity.health import history
from learnt.store.health import HealthRecord

BREAKDOWN = (
    "repaired within a week: {good_repaired:,} of {good:,} that scored 7 or more, "
    "{poor_repaired:,} of {poor:,} below"
)

_GOOD_FROM = 7
_WEEK = timedelta(days=7)
_MOST_RUNS = 200


@dataclass(frozen=True)
class Verdict:
    was_good: bool
    was_repaired: bool


def judge(period: Period) -> list[Verdict]:
    """Only runs whose week is over count, or the latest would all look sound."""
    root = period.memory.project.root
    runs = [
        run
        for run in history.read(period.memory.project)
        if run.score is not None and not run.partial and period.since <= run.ts <= period.until - _WEEK
    ][-_MOST_RUNS:]
    if not runs:
        return []
    oldest = runs[0].ts - _WEEK
    recent = commits.read(root, MOST_COMMITS, since=oldest)
    repairs = regressions.find(root, since=runs[0].ts, blame_since=oldest)
    verdicts = []
    for run, ids in _new_work(root, runs, recent) if recent else ():
        if repairs.unknown_until is None or run.ts > repairs.unknown_until:
            later = (each for each in repairs.found if run.ts < each.commit.committed <= run.ts + _WEEK)
            was_repaired = any(not ids.isdisjoint(each.blamed) for each in later)
            verdicts.append(Verdict((run.score or 0) >= _GOOD_FROM, was_repaired))
    return verdicts


def _new_work(
    root: Path, runs: list[HealthRecord], recent: list[Commit]
) -> list[tuple[HealthRecord, set[str]]]:
    """A commit counts for one run, so that running again does not swell the sample."""
    judged: set[str] = set()
    found = []
    for run in runs:
        if ids := _measured(root, run, recent) - judged:
            judged |= ids
            found.append((run, ids))
    return found


def _measured(root: Path, run: HealthRecord, recent: list[Commit]) -> set[str]:
    """The commits of the week before the run that its tree held."""
    start = run.ts - _WEEK
    if not run.commit:  # as in gstack's rows
        return {each.id for each in recent if start <= each.committed <= run.ts}
    # Work is often measured first and committed afterwards.
    ids = {each.id for each in recent if each.tree == run.tree and start <= each.committed <= run.ts + _WEEK}
    if tip := commits.resolve(root, run.commit):
        ancestors = git.ask(root, "rev-list", *commits.newer_than(start), tip, "--").split()
        ids |= {each.id for each in recent}.intersection(ancestors)
    return ids
