"""The level of a change: a pure function of its assessment, trust and the settings."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from learnt.base.settings import Ceremony as Allowed
from learnt.review.ceremony.assessment import CODE, FEATURE_LINES, Assessment
from learnt.review.trust.policy import ALWAYS_FULL, Standing
from learnt.store.reviews import LEVELS, ChangeClass, Level

Demand = tuple[Level, str]  # the least level that something allows, and why


class Choice(NamedTuple):
    level: Level
    shadow: bool
    reasons: tuple[str, ...]


def choose(change: Assessment, trust: Mapping[ChangeClass, Standing], allowed: Allowed) -> Choice:
    if not change.classes:
        return Choice("fast", False, ("nothing has changed",))
    demands = [*_of_change(change), *_of_settings(allowed), *_of_trust(change, trust)]
    level = max((least for least, _ in demands), key=LEVELS.index)
    reasons = tuple(reason for least, reason in demands if least == level)
    if level == "fast" and (unproven := [name for name in change.classes if trust[name].fast != "on"]):
        note = f"fast is still on trial for {', '.join(unproven)}, so standard is applied"
        return Choice("standard", True, (*reasons, note))
    return Choice(level, False, reasons)


def fixed_at_full(change: Assessment, allowed: Allowed) -> tuple[str, ...]:
    """The reasons that no trust can outweigh."""
    return tuple(reason for least, reason in (*_of_change(change), *_of_settings(allowed)) if least == "full")


def _of_change(change: Assessment) -> Iterator[Demand]:
    for name in change.classes:
        if name in ALWAYS_FULL:
            yield "full", f"{name} changes always get a full review ({change.examples.get(name, name)})"
    if change.endpoints:
        yield "full", f"a new endpoint always gets a full review ({change.endpoints[0]})"
    if change.policy_files:
        yield "full", f"a policy file always gets a full review ({change.policy_files[0]})"
    if change.scope == "large":
        yield "full", "the change is large"
    if change.is_feature:
        yield "full", f"it looks like a new feature: {FEATURE_LINES} lines or more in new source files"
    if change.scope == "medium":
        yield "standard", "only tiny and small changes can be fast"
    if CODE.intersection(change.classes) and not change.adds_tests:
        yield "standard", "code changed without a test"
    if change.uncounted or change.has_binary_code:
        yield "standard", "reviewers do not read its lock, generated or binary files"


def _of_settings(allowed: Allowed) -> Iterator[Demand]:
    if not allowed.allow_standard:
        yield "full", "ceremony.allow_standard is off"
    if not allowed.allow_fast:
        yield "standard", "ceremony.allow_fast is off"


def _of_trust(change: Assessment, trust: Mapping[ChangeClass, Standing]) -> Iterator[Demand]:
    for name in change.classes:
        if name in ALWAYS_FULL:
            continue
        standing = trust[name]
        is_wording = change.classes == ("docs",) and change.scope == "tiny"
        if is_wording and standing.level == "full" and not standing.regressions:
            yield "standard", "a tiny change to docs alone starts at standard"
        else:
            yield standing.level, f"{name}: {standing.reason}"
