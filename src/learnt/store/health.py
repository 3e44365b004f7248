"""The records of `health.jsonl`: one for each run of a project's own checks."""

import math
from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import Struct

from learnt.base.clock import parse_time

Category = Literal["test", "typecheck", "lint", "deadcode", "shell"]
CATEGORIES: tuple[Category, ...] = get_args(Category)


class HealthRecord(Struct, kw_only=True, frozen=True):
    v: int = 1
    ts: datetime
    branch: str = ""
    commit: str = ""
    tree: str = ""  # empty if unknown, or if the files changed while they were measured
    score: float | None = None  # 0 to 10; None if nothing ran
    categories: dict[str, float | None] = {}  # 0 to 10; None if skipped
    duration_s: float | None = None
    tests_passed: int | None = None
    tests_failed: int | None = None
    coverage: float | None = None  # percent
    partial: bool = False  # only the changed packages were checked


def record_from(row: object) -> HealthRecord | None:
    """A row as any version or gstack wrote it; None if it has no time or says nothing of health."""
    if not isinstance(row, dict) or row.keys().isdisjoint({"score", "categories", *CATEGORIES}):
        return None
    moment = parse_time(row.get("ts", row.get("timestamp")))
    if moment is None:
        return None
    scores = row["categories"] if isinstance(row.get("categories"), dict) else row
    return HealthRecord(
        ts=moment,
        branch=text_in(row.get("branch")),
        commit=text_in(row.get("commit")),
        tree=text_in(row.get("tree")),
        score=number_in(row.get("score"), 10),
        categories={name: number_in(scores.get(name), 10) for name in CATEGORIES},
        duration_s=number_in(row.get("duration_s"), unit="s"),
        tests_passed=count_in(row.get("tests_passed")),
        tests_failed=count_in(row.get("tests_failed")),
        coverage=number_in(row.get("coverage"), 100, unit="%"),
        partial=row.get("partial") in (True, "true"),
    )


def text_in(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int) and not isinstance(value, bool) else ""


def number_in(value: Any, most: float = math.inf, unit: str = "") -> float | None:
    if isinstance(value, bool):
        return None
    try:
        number = float(value.strip().removesuffix(unit) if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and 0 <= number <= most else None


def count_in(value: object) -> int | None:
    number = number_in(value)
    return None if number is None else int(number)
