"""What the project's recent health allows."""

from collections.abc import Sequence

from learnt.review.trust import policy
from learnt.store.health import HealthRecord
from learnt.store.reviews import Level


def least_level(records: Sequence[HealthRecord]) -> tuple[Level, str]:
    # Running it again on the same files is no further evidence, and must not push a drop out of sight.
    distinct: dict[object, HealthRecord] = {}
    for record in records:
        if record.score is not None and not record.partial:
            distinct.pop(record.tree, None)
            distinct[record.tree or record.ts] = record
    recent = list(distinct.values())[-policy.HEALTH_RUNS :]
    scores = [each.score for each in recent if each.score is not None]
    coverage = [each.coverage for each in recent if each.coverage is not None]
    if recent and recent[-1].tests_failed:
        return "full", "tests failed in the last health run"
    if _drop(scores) > policy.MOST_SCORE_DROP:
        return "full", f"health fell from {max(scores):g} to {scores[-1]:g}"
    if _drop(coverage) > policy.MOST_COVERAGE_DROP:
        return "standard", f"coverage fell from {max(coverage):g}% to {coverage[-1]:g}%"
    if len(recent) < policy.LEAST_HEALTH_RUNS:
        return (
            "standard",
            f"fast needs {policy.LEAST_HEALTH_RUNS} runs of `learnt health` (has {len(recent)})",
        )
    return "fast", "stable"


def _drop(values: list[float]) -> float:
    return round(max(values) - values[-1], 6) if values else 0
