"""The step that usually comes next, and whether a suggested one was taken."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby, pairwise

from learnt.continuity.activities import Activity
from learnt.store.timeline import COMPLETED, Entry

RECENT = timedelta(days=14)
_STEPS = ("skill", "command")
_STEPS_PER_BRANCH = 20


def next_step(activities: Sequence[Activity], moment: datetime) -> dict[str, tuple[str, str]]:
    """By branch, the last step and the one that followed it more often than not, on any branch."""
    trails: dict[str, list[str]] = defaultdict(list)
    for activity in activities:
        if activity.kind in _STEPS and activity.ended and moment - activity.ended < RECENT:
            trails[activity.branch].append(activity.skill)
    followers: dict[str, Counter[str]] = defaultdict(Counter)
    for trail in trails.values():
        for step, follower in pairwise(name for name, _ in groupby(trail[-_STEPS_PER_BRANCH:])):
            followers[step][follower] += 1
    return {
        branch: (trail[-1], follower)
        for branch, trail in trails.items()
        for follower, count in followers[trail[-1]].most_common(1)
        if count * 2 > followers[trail[-1]].total()
    }


def verdicts(activities: Sequence[Activity], moment: datetime) -> Iterator[Entry]:
    """A suggestion is settled by the next step on its branch, or by time."""
    steps = sorted((each for each in activities if each.kind in _STEPS), key=lambda each: each.started)
    for made in (each for each in activities if each.kind == "suggestion" and not each.ended):
        step = next(
            (each for each in steps if each.branch == made.branch and each.started >= made.started), None
        )
        if step or moment - made.started > RECENT:
            yield Entry(
                v=1,
                ts=step.started if step else made.started + RECENT,
                skill=made.skill,
                event=COMPLETED,
                kind=made.kind,
                branch=made.branch,
                session=made.session,
                outcome="taken" if step and step.skill == made.skill else "ignored",
            )
