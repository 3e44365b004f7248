"""Reads what the choice of a level needs, and no more."""

from msgspec import Struct

from learnt.lessons.memory import Memory
from learnt.review.ceremony import levels
from learnt.review.ceremony.assessment import Assessment, assess
from learnt.review.diff import Diff
from learnt.store.reviews import ChangeClass, Level, Size


class Ceremony(Struct, kw_only=True, frozen=True):
    scope: Size
    classes: tuple[ChangeClass, ...]
    level: Level  # the one to apply
    shadow: bool  # fast was decided, but standard is applied
    reasons: tuple[str, ...]
    changed_files: int = 0  # counted ones, like the lines
    lines: int
    lines_by_class: dict[ChangeClass, int]
    has_endpoints: bool  # new ones
    touches_api: bool
    uncounted: tuple[str, ...]  # lock and generated files, which reviewers are not sent


def decide(memory: Memory, diff: Diff) -> Ceremony:
    change = assess(diff)
    choice = _choose(memory, change)
    return Ceremony(
        scope=change.scope,
        classes=change.classes,
        level=choice.level,
        shadow=choice.shadow,
        reasons=choice.reasons,
        changed_files=change.files,
        lines=change.lines,
        lines_by_class=change.lines_by_class,
        has_endpoints=bool(change.endpoints),
        touches_api=change.touches_api,
        uncounted=change.uncounted,
    )


def _choose(memory: Memory, change: Assessment) -> levels.Choice:
    allowed = memory.settings.ceremony
    if not change.classes:
        return levels.choose(change, {}, allowed)
    if reasons := levels.fixed_at_full(change, allowed):
        return levels.Choice("full", False, reasons)
    from learnt.review.trust import reading, state

    recorded = reading.recorded(memory.project)
    choice = levels.choose(change, state.standings(recorded), allowed)
    if choice.level == "full":  # searching git is slow, and could only take trust away
        return choice
    return levels.choose(change, state.standings(reading.traced(memory.project, recorded)), allowed)
