"""The thresholds of trust, and a class's standing against them."""

from datetime import timedelta
from typing import Literal

from msgspec import Struct

from learnt.store.reviews import ChangeClass, Level

ALWAYS_FULL: frozenset[ChangeClass] = frozenset({"migrations", "auth", "infra"})
# Clean changes in a row that take a class from this level to the next lighter one.
RUNS: dict[ChangeClass, dict[Level, int]] = {
    "docs": {"full": 2, "standard": 3},
    "tests": {"full": 3, "standard": 5},
    "config": {"full": 5, "standard": 10},
    "frontend": {"full": 5, "standard": 10},
    "backend": {"full": 8, "standard": 12},
}

FAST_REVIEWERS = frozenset({"critical", "adversarial"})
SHADOW_DECISIONS = 10
SETTLING = timedelta(days=7)  # for a regression to show
JUDGED_DECISIONS = 20
MOST_FALSE_SKIPS = 0.1

HEALTH_RUNS = 5
LEAST_HEALTH_RUNS = 3  # for fast
MOST_SCORE_DROP = 0.5
MOST_COVERAGE_DROP = 1.0  # percentage points

FastState = Literal["never", "shadow", "on", "off"]


class Standing(Struct, kw_only=True, frozen=True):
    level: Level  # the lightest that it may get now
    reason: str
    earned: Level = "full"  # by its reviews, whatever the project's health
    run: int = 0  # clean changes towards the next level
    needed: int | None = None
    changes: int = 0
    regressions: int = 0
    fast: FastState = "never"
    proven: int = 0  # settled shadow decisions that missed nothing
    judged: int = 0  # the latest fast decisions, applied or not
    false_skips: int = 0  # among those
