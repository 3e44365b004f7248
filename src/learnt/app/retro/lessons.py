"""What was learned, and whether lessons held."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from learnt.app.retro.period import Fact, Period
from learnt.base.wording import counted
from learnt.store.records import OUTCOME_KINDS, Outcome

_SHOWN = 5
_APPLIED = ("delivered", "followed", "stopped")


@dataclass(frozen=True)
class Named:
    key: str
    text: str
    conversations: int


@dataclass(frozen=True)
class Lessons:
    learned: int
    imported: int
    applied: int  # distinct lessons, as is `repeated`
    repeated: int
    outcomes: dict[str, int]
    most_applied: list[Named]
    most_repeated: list[Named]

    def facts(self) -> Iterator[Fact]:
        yield "learned", f"{self.learned:,}" + (f", and {self.imported:,} imported" if self.imported else "")
        outcomes = ", ".join(f"{count:,} {kind}" for kind, count in self.outcomes.items() if count)
        yield "applied", f"{self.applied:,}"
        yield from _examples(self.most_applied)
        yield "repeated", f"{self.repeated:,}" + (" that you had to say again" if self.repeated else "")
        yield from _examples(self.most_repeated)
        if outcomes:
            yield "outcomes", outcomes


def measure(period: Period) -> Lessons:
    known = {lesson.id: lesson for lesson in period.memory.select("1")}
    new = [
        lesson
        for lesson in known.values()
        # A promoted lesson is the copy of one that was learned before.
        if lesson.created >= period.since and lesson.status != "retired" and not lesson.promoted_from
    ]
    imported = sum(bool(lesson.imported_from) or lesson.is_from_team for lesson in new)
    outcomes = [each for each in _outcomes(period) if each.lesson in known]
    kinds = Counter(outcome.kind for outcome in outcomes)
    applied, repeated = _conversations(outcomes, _APPLIED), _conversations(outcomes, ("repeated",))

    def most(counts: Counter[str]) -> list[Named]:
        return [Named(known[id_].key, known[id_].text, count) for id_, count in counts.most_common(_SHOWN)]

    return Lessons(
        learned=len(new) - imported,
        imported=imported,
        applied=len(applied),
        repeated=len(repeated),
        outcomes={kind: kinds[kind] for kind in OUTCOME_KINDS},
        most_applied=most(applied),
        most_repeated=most(repeated),
    )


def _outcomes(period: Period) -> list[Outcome]:
    """Journals that were merged can hold an outcome twice."""
    recent = (each for book in period.memory.books for each in book.index.outcomes if each.ts >= period.since)
    return list({(each.lesson, each.conversation, each.kind): each for each in recent}.values())


def _conversations(outcomes: list[Outcome], kinds: tuple[str, ...]) -> Counter[str]:
    pairs = {(each.lesson, each.conversation) for each in outcomes if each.kind in kinds}
    return Counter(lesson for lesson, _ in sorted(pairs))


def _examples(lessons: list[Named]) -> Iterator[Fact]:
    return (("", f"{counted(each.conversations, 'conversation')}: {each.text}") for each in lessons)
