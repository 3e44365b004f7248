"""Makes a lesson of the operations on it."""

from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import replace

from learnt.lessons import confidence
from learnt.lessons.lesson import Lesson
from learnt.reflex.card import STALE_BELOW
from learnt.store.records import Evidence, Operation, Scope, Status


def in_order(operations: Iterable[Operation]) -> list[Operation]:
    return sorted(operations, key=attrgetter("ts", "id"))


def fold(operations: Iterable[Operation], scope: Scope) -> Lesson | None:
    """The same operations give the same lesson, in whatever order they were written.

    None if no operation states it, as when that line of the journal was lost.
    """
    return Folding(operations).lesson(scope)


class Folding:
    """A fold that can go on, since a lesson seen in a thousand conversations has as many operations."""

    def __init__(self, operations: Iterable[Operation] = ()) -> None:
        self.updated: datetime | None = None
        self._first: Operation | None = None
        self._revised: datetime | None = None
        self._fields: dict[str, Any] = {}
        self._base = 0.0
        self._evidence: dict[str, Evidence] = {}
        self._by_conversation: dict[str, int] = {}
        for operation in in_order(operations):
            self.add(operation)

    def add(self, operation: Operation) -> None:
        """One that is later than all before it."""
        self._first = self._first or operation
        self.updated = operation.ts
        if "text" in operation.fields or "status" in operation.fields:
            self._revised = operation.ts
        self._fields |= operation.fields
        for item in operation.evidence:
            self._take(item)
        self._base = confidence.bounded(self._confidence_after(operation))

    def lesson(self, scope: Scope) -> Lesson | None:
        first, given = self._first, self._fields
        if first is None or not given.get("text"):
            return None
        derived: dict[str, Any] = {
            "id": first.lesson,
            "key": given.get("key") or first.lesson,
            "scope": scope,
            "confidence": self._base,
            "base_confidence": self._base,
            "created": first.ts,
            "updated": self.updated,
            "revised": self._revised,
            "confirmed": given.get("confirmed") or first.ts,
            "evidence": (),
            "outcomes": {},
        }
        lesson = msgspec.convert(given | derived, Lesson)
        status = _status(lesson)
        return replace(
            lesson,
            status=status,
            expires=lesson.expires if status == "pending" else None,
            evidence=tuple(sorted(self._evidence.values(), key=attrgetter("ts"))),
        )

    def _take(self, item: Evidence) -> None:
        """A forked conversation repeats its parent's evidence, which is still one sighting."""
        counts = self._by_conversation
        if earlier := self._evidence.get(item.identity):
            counts[earlier.conversation] -= 1
            if not counts[earlier.conversation]:
                del counts[earlier.conversation]
        self._evidence[item.identity] = item
        counts[item.conversation] = counts.get(item.conversation, 0) + 1

    def _confidence_after(self, operation: Operation) -> float:
        if "confidence" in operation.fields:
            return float(operation.fields["confidence"])
        base = self._base + confidence.STEPS.get(operation.op, 0.0)
        if operation.evidence and operation.op in ("stated", "confirmed"):
            return max(base, confidence.from_sightings(len(self._by_conversation)))
        return base


def _status(lesson: Lesson) -> Status:
    if lesson.flagged and lesson.status in ("active", "stale"):
        return "pending"
    if lesson.status == "active" and lesson.base_confidence < STALE_BELOW:
        return "stale"
    seen_here = lesson.source == "observed" and not lesson.imported_from and not lesson.flagged
    if lesson.status == "pending" and seen_here and lesson.base_confidence >= confidence.ACTIVATES_AT:
        return "active"
    return lesson.status
