"""How the health score moved, branch by branch."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from learnt.app.retro.period import Fact, Period
from learnt.continuity.health import history
from learnt.store.health import HealthRecord

_SHOWN_RUNS = 10
_SHOWN_BRANCHES = 5


@dataclass(frozen=True)
class Trend:
    branch: str
    before: float | None  # the last score before the period
    scores: list[float]
    change: float | None  # from `before`, else from the first score
    fell: list[str]  # categories

    def in_words(self) -> str:
        scores = [self.before, *self.scores] if self.before is not None else self.scores
        line = "… → " * (len(scores) > _SHOWN_RUNS) + " → ".join(
            f"{each:.1f}" for each in scores[-_SHOWN_RUNS:]
        )
        change = "" if self.change is None else f" ({self.change:+.1f})"
        return line + change + (f"; fell: {', '.join(self.fell)}" if self.fell else "")


@dataclass(frozen=True)
class Health:
    runs: int
    branches: list[Trend]  # the one measured last comes first

    def facts(self) -> Iterator[Fact]:
        if not self.runs:
            yield "", "No runs. To score the project: `learnt health`"
        for trend in self.branches[:_SHOWN_BRANCHES]:
            yield trend.branch or "no branch", trend.in_words()
        if len(self.branches) > _SHOWN_BRANCHES:
            yield "", f"And {len(self.branches) - _SHOWN_BRANCHES:,} more; --json lists them all"


def measure(period: Period) -> Health:
    by_branch = defaultdict(list)
    for run in history.read(period.memory.project):
        if run.score is not None and not run.partial:
            by_branch[run.branch].append(run)
    latest_first = sorted(by_branch.values(), key=lambda runs: runs[-1].ts, reverse=True)
    trends = [_trend(runs, period.since) for runs in latest_first if runs[-1].ts >= period.since]
    return Health(sum(len(trend.scores) for trend in trends), trends)


def _trend(runs: list[HealthRecord], since: datetime) -> Trend:
    earlier = [run for run in runs if run.ts < since]
    first, last = earlier[-1] if earlier else runs[0], runs[-1]
    return Trend(
        branch=last.branch,
        before=first.score if earlier else None,
        scores=[run.score or 0.0 for run in runs[len(earlier) :]],
        change=None if first is last else round((last.score or 0.0) - (first.score or 0.0), 1),
        fell=[
            name
            for name, score in last.categories.items()
            if score is not None and score < (first.categories.get(name) or 0)
        ],
    )
