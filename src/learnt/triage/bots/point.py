"""One thing that a reviewer claims, and what a whole comment comes to."""

from dataclasses import dataclass
from typing import Literal

from learnt.safety.untrusted import Untrusted
from learnt.store.triage import Category

Severity = Literal["critical", "high", "medium", "low"]
ReadingKind = Literal["findings", "summary", "notice", "clean", "chatter"]


@dataclass(frozen=True, kw_only=True)
class Point:
    headline: Untrusted  # one line
    claim: Untrusted
    suggestion: Untrusted  # may be empty
    severity: Severity | None  # as the reviewer labelled it
    category: Category

    @property
    def has_suggestion(self) -> bool:
        return self.suggestion != Untrusted("", self.suggestion.source)


@dataclass(frozen=True)
class Reading:
    kind: ReadingKind
    points: tuple[Point, ...] = ()
