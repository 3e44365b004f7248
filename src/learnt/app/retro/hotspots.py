"""The files that changed most often."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from learnt.app.retro.period import Fact, Period
from learnt.continuity import regressions
from learnt.learning.repository import paths

_SHOWN = 10
_LEAST_CHANGES = 2
_CHURNS_FROM = 5


@dataclass(frozen=True)
class Hotspot:
    path: str
    changes: int
    repairs: int  # fixes and reverts
    churning: bool


@dataclass(frozen=True)
class Hotspots:
    by_file: list[Hotspot]

    def facts(self) -> Iterator[Fact]:
        if not self.by_file:
            yield "", "No file changed more than once."
        for file in self.by_file:
            remarks = [f"{file.repairs:,} to fix or revert"] * bool(file.repairs) + [
                "churning"
            ] * file.churning
            yield f"{file.changes:,} changes", file.path + (f" ({', '.join(remarks)})" if remarks else "")


def measure(period: Period) -> Hotspots:
    changes: Counter[str] = Counter()
    repairs: Counter[str] = Counter()
    for commit in period.commits:
        if not commit.is_sweeping:
            changes.update(commit.changed)
            repairs.update(commit.changed if regressions.kind_of(commit) else ())
    often = [
        path for path, count in changes.items() if count >= _LEAST_CHANGES and not paths.is_routine(path)
    ]
    often.sort(key=lambda path: (-changes[path], -repairs[path], path))
    return Hotspots(
        [
            Hotspot(path, changes[path], repairs[path], changes[path] >= _CHURNS_FROM)
            for path in often[:_SHOWN]
        ]
    )
