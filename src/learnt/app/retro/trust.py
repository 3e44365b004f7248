"""Figures that say whether the automation deserves trust."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from learnt.app.retro import health_verdicts
from learnt.app.retro.period import Fact, Period, share
from learnt.continuity.timeline import Timeline
from learnt.review.trust import reading
from learnt.store.timeline import COMPLETED, Entry

LEAST_SAMPLE = 10
_LEAST_PERIOD = timedelta(days=90)  # a week seldom holds a sample


@dataclass(frozen=True)
class Figure:
    value: float | None  # count ÷ sample; none below the least sample
    count: int
    sample: int
    details: dict[str, int]

    @classmethod
    def of(cls, count: int, sample: int, **details: int) -> "Figure":
        return cls(share(count, sample) if sample >= LEAST_SAMPLE else None, count, sample, details)

    def in_words(self, meaning: str) -> str:
        if self.value is None:
            return f"not enough data (sample of {self.sample}, needs {LEAST_SAMPLE})"
        return f"{self.value:.0%}: {self.count:,} of {self.sample:,} {meaning}"


@dataclass(frozen=True)
class Trust:
    since: datetime
    least_sample: int
    suggestion_accuracy: Figure
    false_skips: Figure
    recovery_accuracy: Figure
    health_accuracy: Figure

    def facts(self) -> Iterator[Fact]:
        yield "counted since", f"{self.since.astimezone():%Y-%m-%d}"
        yield "suggestions", self.suggestion_accuracy.in_words("suggested steps were taken")
        yield "false skips", self.false_skips.in_words("fast-tracked changes were fixed or reverted")
        yield "recovery", self.recovery_accuracy.in_words("recoveries matched the work that followed")
        yield "health", self.health_accuracy.in_words("scores agreed with later fixes and reverts")
        if self.health_accuracy.value is not None:
            yield "", health_verdicts.BREAKDOWN.format_map(self.health_accuracy.details)


def measure(period: Period) -> Trust:
    period = replace(period, since=min(period.since, period.until - _LEAST_PERIOD))
    entries = [
        each for each in Timeline(period.memory.project).entries(period.since) if each.event == COMPLETED
    ]
    return Trust(
        since=period.since,
        least_sample=LEAST_SAMPLE,
        suggestion_accuracy=_suggestions(entries),
        false_skips=_false_skips(period),
        recovery_accuracy=_recoveries(entries),
        health_accuracy=_health(health_verdicts.judge(period)),
    )


def _suggestions(entries: list[Entry]) -> Figure:
    outcomes = Counter(entry.outcome for entry in entries if entry.kind == "suggestion")
    return Figure.of(outcomes["taken"], outcomes["taken"] + outcomes["ignored"])


def _false_skips(period: Period) -> Figure:
    history = reading.recorded(period.memory.project)
    fast = [
        change
        for change in history.changes
        if any(each.level == "fast" and period.since <= each.ts <= period.until for each in change.reviews)
    ]
    if fast:
        history = reading.traced(period.memory.project, history)
    blamed = {cause for setback in history.setbacks for cause in setback.changes}
    judged = [change.id in blamed for change in fast if change.id in blamed or history.can_vouch_for(change)]
    return Figure.of(sum(judged), len(judged))


def _recoveries(entries: list[Entry]) -> Figure:
    judged = [each for each in entries if each.kind == "recovery" and each.outcome in ("matched", "missed")]
    return Figure.of(
        sum(each.outcome == "matched" for each in judged),
        len(judged),
        branch_missed=sum(each.details.get("branch") is False for each in judged),
        files_missed=sum(each.details.get("files") is False for each in judged),
    )


def _health(verdicts: list[health_verdicts.Verdict]) -> Figure:
    good = [each.was_repaired for each in verdicts if each.was_good]
    poor = [each.was_repaired for each in verdicts if not each.was_good]
    agreed = good.count(False) + poor.count(True)
    return Figure.of(
        agreed,
        len(verdicts),
        good=len(good),
        good_repaired=sum(good),
        poor=len(poor),
        poor_repaired=sum(poor),
    )
