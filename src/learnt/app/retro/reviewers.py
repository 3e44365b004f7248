"""What each reviewer found, and what it cost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from learnt.app.retro.period import Fact, Period, share
from learnt.base.wording import counted
from learnt.review.ledger import Ledger
from learnt.store.reviews import Pass


@dataclass(frozen=True)
class Reviewer:
    name: str
    runs: int
    failed: int
    hits: int
    hit_rate: float | None  # the share of its finished runs that found something
    seconds: float
    tokens: int
    dollars: float | None
    unpriced: int  # runs whose agent named no cost

    def in_words(self) -> str:
        runs = counted(self.runs, "run") + (f" ({self.failed:,} failed)" if self.failed else "")
        rate = "" if self.hit_rate is None else f", hit rate {self.hit_rate:.0%}"
        cost = (
            "cost unknown"
            if self.dollars is None
            else f"{'at least ' * bool(self.unpriced)}${self.dollars:.2f}"
        )
        return f"{runs}{rate}, {counted(self.hits, 'finding')}, {self.seconds:,.0f} s, {cost}"


@dataclass(frozen=True)
class Reviewers:
    by_name: list[Reviewer]

    def facts(self) -> Iterator[Fact]:
        yield from [(each.name, each.in_words()) for each in self.by_name] or [("", "None ran")]


def measure(period: Period) -> Reviewers:
    runs = defaultdict(list)
    for review in Ledger(period.memory.project).reviews:
        if review.ts >= period.since and not review.imported_from:
            for each in review.passes:
                if each.state in ("done", "failed"):
                    runs[each.name].append(each)
    return Reviewers([_reviewer(name, runs[name]) for name in sorted(runs)])


def _reviewer(name: str, runs: list[Pass]) -> Reviewer:
    finished = [run for run in runs if run.state == "done"]
    prices = [run.dollars for run in runs if run.dollars is not None]
    return Reviewer(
        name=name,
        runs=len(runs),
        failed=len(runs) - len(finished),
        hits=sum(run.hits for run in runs),
        hit_rate=share(sum(run.hits > 0 for run in finished), len(finished)),
        seconds=round(sum(run.seconds for run in runs), 1),
        tokens=sum(run.tokens for run in runs),
        dollars=round(sum(prices), 4) if prices else None,
        unpriced=len(runs) - len(prices),
    )
