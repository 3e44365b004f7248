"""Each class's standing: a pure function of the history."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from learnt.review.outcome import DOUBTED_FROM
from learnt.review.trust import health, policy
from learnt.review.trust.history import Change, History
from learnt.review.trust.policy import FastState, Standing
from learnt.store.reviews import CLASSES, LEVELS, ChangeClass, Finding, Level, Review

_Event = Literal["clean", "findings", "critical", "regression"]


def standings(history: History) -> dict[ChangeClass, Standing]:
    return {name: _standing(name, history) for name in CLASSES}


def _standing(name: ChangeClass, history: History) -> Standing:
    changes = [change for change in history.changes if name in change.classes]
    events = [event for _, event in sorted(_events(name, changes, history))]
    regressions = events.count("regression")
    if name in policy.ALWAYS_FULL:
        return Standing(level="full", reason="always full", changes=len(changes), regressions=regressions)
    earned, run = _climb(policy.RUNS[name], events)
    needed = policy.RUNS[name].get(earned)
    level, reason = earned, "has earned fast"
    if needed:
        reason = f"{run} of the {needed} clean changes in a row that earn {_step(earned, -1)}"
    least, worry = health.least_level(history.health)
    if name != "docs" and LEVELS.index(least) > LEVELS.index(earned):
        level, reason = least, f"has earned {earned}, but {worry}"
    fast, proven, misses = _trial(name, changes, history)
    return Standing(
        level=level,
        reason=reason,
        earned=earned,
        run=run,
        needed=needed,
        changes=len(changes),
        regressions=regressions,
        fast=fast,
        proven=proven,
        judged=len(misses),
        false_skips=sum(misses),
    )


def _events(name: ChangeClass, changes: list[Change], history: History) -> Iterator[tuple[datetime, _Event]]:
    for change in changes:
        if change.first.status == "clean" and name in change.first.classes and history.can_vouch_for(change):
            yield change.first.ts, "clean"
        for review in change.reviews:
            if review.status == "issues" and name in review.classes:
                is_grave = any(each.severity == "critical" for each in _counting(review))
                yield review.ts, "critical" if is_grave else "findings"
    charged: set[str] = set()  # a change that takes three fixes is one regression
    for setback in sorted(history.setbacks, key=lambda each: each.ts):
        causes = set(setback.changes or filter(None, [setback.commit]))
        if name in setback.classes and not (causes and causes <= charged):
            charged |= causes
            yield setback.ts, "regression"


def _climb(runs: dict[Level, int], events: list[_Event]) -> tuple[Level, int]:
    level: Level = "full"
    run = 0
    for event in events:
        if event == "clean":
            if level != "fast" and (run := run + 1) >= runs[level]:
                level, run = _step(level, -1), 0
        elif event != "regression":
            level, run = "standard" if event == "critical" and level == "fast" else level, 0
        elif level == "full":
            run -= run // 2
        else:
            level = _step(level, 1)
            run = runs[level] // 2
    return level, run


def _step(level: Level, by: int) -> Level:
    return LEVELS[LEVELS.index(level) + by]


def _trial(name: ChangeClass, changes: list[Change], history: History) -> tuple[FastState, int, list[bool]]:
    """Whether fast is applied, how many shadow decisions speak for it, and which recent decisions missed."""
    blamed = {cause for setback in history.setbacks if name in setback.classes for cause in setback.changes}
    proven, misses = 0, []
    for change in changes:
        decided = [review for review in change.reviews if review.shadow or review.level == "fast"]
        if not decided:
            continue
        missed = change.id in blamed or any(map(_fast_would_miss, decided))
        is_settled = history.now - decided[0].ts >= policy.SETTLING and history.can_vouch_for(change)
        if missed or is_settled:
            misses.append(missed)
            proven += decided[0].shadow and not missed
    misses = misses[-policy.JUDGED_DECISIONS :]
    if proven < policy.SHADOW_DECISIONS:
        return "shadow", proven, misses
    return "off" if sum(misses) / len(misses) > policy.MOST_FALSE_SKIPS else "on", proven, misses


def _fast_would_miss(review: Review) -> bool:
    return review.shadow and any(
        policy.FAST_REVIEWERS.isdisjoint(each.reviewers) for each in _counting(review)
    )


def _counting(review: Review) -> list[Finding]:
    return [finding for finding in review.findings if finding.confidence >= DOUBTED_FROM]
