"""How much of what review bots said was right."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from learnt.app.retro.period import Fact, Period, share
from learnt.triage.history import History


@dataclass(frozen=True)
class Signal:
    right: int  # valid, fixed or already fixed
    false_positives: int
    signal: float | None


@dataclass(frozen=True)
class Bots:
    by_bot: dict[str, Signal]

    def facts(self) -> Iterator[Fact]:
        if not self.by_bot:
            yield "", "No comments were triaged. To do so: `learnt triage`"
        for bot, each in self.by_bot.items():
            yield bot, f"{each.signal:.0%} signal: {each.right:,} right, {each.false_positives:,} false"


def measure(period: Period) -> Bots:
    counts: dict[str, Counter[bool]] = defaultdict(Counter)
    for entry in History(period.memory.project).own():
        if entry.ts >= period.since and entry.bot:
            counts[entry.bot][entry.type != "fp"] += 1
    return Bots(
        {
            bot: Signal(each[True], each[False], share(each[True], each.total()))
            for bot, each in counts.items()
        }
    )
