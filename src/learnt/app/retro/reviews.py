"""How review scores moved."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from learnt.app.retro.period import Fact, Period
from learnt.base.wording import counted
from learnt.review.ledger import Ledger

_SHOWN_SCORES = 10


@dataclass(frozen=True)
class Reviews:
    count: int
    incomplete: int
    imported: int
    scores: list[float]  # oldest first
    mean: float | None
    change: float | None  # from the mean of the equally long period before

    def facts(self) -> Iterator[Fact]:
        if not self.count:
            yield "", "No reviews. To review a change: `learnt review`"
            return
        yield (
            "",
            f"{counted(self.count, 'review')}: {self.incomplete:,} incomplete, {self.imported:,} imported",
        )
        if self.mean is not None:
            latest = " → ".join(f"{score:.1f}" for score in self.scores[-_SHOWN_SCORES:])
            yield "scores", "… → " * (len(self.scores) > _SHOWN_SCORES) + latest
            change = "" if self.change is None else f" ({self.change:+.1f} on the period before)"
            yield "mean", f"{self.mean:.1f}{change}"


def measure(period: Period) -> Reviews:
    every = Ledger(period.memory.project).reviews
    reviews = [each for each in every if each.ts >= period.since]
    scores = [each.score for each in reviews if each.score is not None]
    earlier = [
        each.score
        for each in every
        if each.score is not None
        and each.ts < period.since
        and period.since - each.ts <= period.until - period.since
    ]
    return Reviews(
        count=len(reviews),
        incomplete=sum(each.status == "incomplete" for each in reviews),
        imported=sum(bool(each.imported_from) for each in reviews),
        scores=scores,
        mean=round(fmean(scores), 2) if scores else None,
        change=round(fmean(scores) - fmean(earlier), 2) if scores and earlier else None,
    )
