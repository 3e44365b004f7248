"""What ran, by the timeline."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from learnt.app.retro.period import Fact, Period
from learnt.base.clock import spoken
from learnt.base.wording import counted
from learnt.continuity.activities import Activity
from learnt.continuity.timeline import Timeline

_SHOWN = 10


@dataclass(frozen=True)
class Runs:
    skill: str
    count: int
    outcomes: dict[str, int]
    seconds: float  # of those that say how long they took


@dataclass(frozen=True)
class Activities:
    count: int
    branches: dict[str, int]
    skills: list[Runs]

    def facts(self) -> Iterator[Fact]:
        if not self.count:
            yield "", "Nothing on the timeline."
        for runs in self.skills[:_SHOWN]:
            outcomes = ", ".join(f"{count:,} {name}" for name, count in runs.outcomes.items())
            took = f"; {spoken(runs.seconds)} in all" if runs.seconds else ""
            yield runs.skill, f"{counted(runs.count, 'run')}: {outcomes}{took}"
        if len(self.skills) > _SHOWN:
            yield "", f"And {len(self.skills) - _SHOWN:,} more: `learnt timeline`"


def measure(period: Period) -> Activities:
    activities = Timeline(period.memory.project).activities(since=period.since)
    by_skill = defaultdict(list)
    for activity in activities:
        by_skill[activity.skill].append(activity)
    skills = [_runs(skill, own) for skill, own in by_skill.items()]
    return Activities(
        count=len(activities),
        branches=dict(Counter(each.branch for each in activities if each.branch).most_common()),
        skills=sorted(skills, key=lambda runs: (-runs.count, runs.skill)),
    )


def _runs(skill: str, activities: list[Activity]) -> Runs:
    outcomes = Counter(each.outcome or ("completed" if each.ended else "unfinished") for each in activities)
    seconds = sum(each.seconds or 0 for each in activities)
    return Runs(skill, len(activities), dict(outcomes.most_common()), seconds)
