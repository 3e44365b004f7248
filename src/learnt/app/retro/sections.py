"""The sections of a retro, in order. A new one is a module with `measure`, and one row here."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from learnt.app.retro import (
    activity,
    bots,
    commits,
    health,
    hotspots,
    lessons,
    reviewers,
    reviews,
    rhythm,
    trust,
)
from learnt.app.retro.period import Period, Report
from learnt.base.clock import now
from learnt.lessons.memory import Memory

SECTIONS: dict[str, Callable[[Period], Report]] = {
    "commits": commits.measure,
    "hotspots": hotspots.measure,
    "rhythm": rhythm.measure,
    "activity": activity.measure,
    "health": health.measure,
    "reviews": reviews.measure,
    "reviewers": reviewers.measure,
    "bots": bots.measure,
    "lessons": lessons.measure,
    "trust": trust.measure,
}


@dataclass(frozen=True)
class Retro:
    since: datetime
    until: datetime
    sections: dict[str, Report]


def look_back(memory: Memory, since: datetime) -> Retro:
    period = Period(memory, since, now())
    return Retro(since, period.until, {name: measure(period) for name, measure in SECTIONS.items()})
