"""A review as the user meets it: which findings count, and how they are shown."""

from collections.abc import Iterable
from dataclasses import dataclass

from learnt.store.reviews import Finding, Review

SHOWN_FROM = 7
DOUBTED_FROM = 5  # shown with a caveat; from here on a finding counts
APPENDIX_FROM = 3


@dataclass(frozen=True)
class Outcome:
    review: Review
    findings: tuple[Finding, ...]  # those that count, the gravest first
    appendix: tuple[Finding, ...] = ()
    set_aside: tuple[Finding, ...] = ()  # by the user, and their code has not changed since
    reasons: tuple[str, ...] = ()  # for the level
    warnings: tuple[str, ...] = ()  # what was not read or not enforced, and why


def score(findings: Iterable[Finding]) -> float:
    return max(0.0, 10 - sum(2 if finding.severity == "critical" else 0.5 for finding in findings))


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(
        sorted(
            findings,
            key=lambda each: (each.severity != "critical", -each.confidence, each.path, each.line or 0),
        )
    )
