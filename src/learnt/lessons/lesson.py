"""The lesson: one thing worth knowing, folded from the operations on it."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnt.base.errors import StaleError
from learnt.lessons import confidence
from learnt.reflex.card import STALE_BELOW, Card, decayed
from learnt.store.guards import Guard
from learnt.store.records import Evidence, LessonType, Operation, Scope, Source, Status

TEAM_SIGNATURE = "team:"


class Lesson(Struct, kw_only=True, frozen=True):
    id: str
    key: str
    text: str
    trigger: str = ""
    symptom: str = ""
    remedy: str = ""
    type: LessonType = "pattern"
    domain: str = "project"
    source: Source = "inferred"
    status: Status = "pending"
    scope: Scope
    standing: bool = False
    confidence: float  # after decay, once `at` was applied
    base_confidence: float
    files: tuple[str, ...] = ()
    branch: str = ""
    commit: str = ""
    skill: str = ""
    signature: str = ""
    imported_from: str = ""
    origin: str = ""
    loaded_by: tuple[str, ...] = ()
    promoted_from: tuple[str, ...] = ()
    superseded_by: str = ""
    models: tuple[str, ...] = ()
    dispute: str = ""
    flagged: str = ""
    created: datetime
    updated: datetime
    revised: datetime  # when it was last reworded or made active; conversations are then told again
    confirmed: datetime
    expires: datetime | None = None
    evidence: tuple[Evidence, ...] = ()
    guard: Guard | None = None
    enforced: bool = False  # its guard can stop a call; any other lesson is advisory
    outcomes: Mapping[str, int] = {}

    @property
    def lapses(self) -> datetime | None:
        """When time alone changes the status."""
        if self.status == "active" and confidence.decays(self.source):
            return confidence.stale_from(self.base_confidence, self.confirmed)
        return self.expires

    @property
    def last_seen(self) -> datetime:
        return max((evidence.ts for evidence in self.evidence), default=self.confirmed)

    @property
    def block_is_proposed(self) -> bool:
        return "repeated" in self.outcomes and self.guard is not None and self.guard.stance != "block"

    @property
    def is_from_team(self) -> bool:
        return self.signature.startswith(TEAM_SIGNATURE)

    @property
    def has_expired(self) -> bool:
        return self.status == "retired" and self.expires is not None

    @property
    def card(self) -> Card:
        files, fades = "\n".join(self.files), confidence.decays(self.source)
        wording = self.id, self.key, self.scope, self.text, self.trigger, files, self.standing
        trust = self.base_confidence, fades, self.confirmed.timestamp(), self.source
        return Card((*wording, *trust, self.revised.timestamp(), " ".join(self.loaded_by)))

    def at(self, moment: datetime) -> "Lesson":
        """The lesson as it stands at a moment, after decay and expiry."""
        lesson = self
        if confidence.decays(self.source):
            faded = decayed(self.base_confidence, self.confirmed.timestamp(), moment.timestamp())
            lesson = replace(lesson, confidence=faded)
        if (lapses := self.lapses) and lapses <= moment:
            lesson = replace(lesson, status="stale" if self.status == "active" else "retired")
        can_stop = lesson.guard is not None and lesson.guard.stance != "advise"
        return replace(lesson, enforced=can_stop and lesson.status == "active")


def require_unchanged(lesson: Lesson, seen: datetime | None) -> None:
    if lesson.updated != seen:
        raise StaleError(
            f"{lesson.key} has changed since you saw it, so nothing was done", "Look at it again."
        )


def in_order(operations: Iterable[Operation]) -> list[Operation]:
    return sorted(operations, key=lambda operation: (operation.ts, operation.id))


def fold(operations: Iterable[Operation], scope: Scope) -> Lesson | None:
    """The same operations give the same lesson, in whatever order they were written.

    None if no operation states it, as when that line of the journal was lost.
    """
    history = in_order(operations)
    fields: dict[str, Any] = {}
    evidence: dict[str, Evidence] = {}
    base = 0.0
    for operation in history:
        fields |= operation.fields
        for item in operation.evidence:
            evidence[item.identity] = item
        base = _confidence_after(operation, base, evidence.values())
    if not fields.get("text"):
        return None
    first, last = history[0], history[-1]
    fields |= {
        "id": first.lesson,
        "key": fields.get("key") or first.lesson,
        "scope": scope,
        "confidence": base,
        "base_confidence": base,
        "created": first.ts,
        "updated": last.ts,
        "revised": max(item.ts for item in history if "text" in item.fields or "status" in item.fields),
        "confirmed": fields.get("confirmed") or first.ts,
        "evidence": (),
        "outcomes": {},
    }
    lesson = msgspec.convert(fields, Lesson)
    status = _status(lesson)
    return replace(
        lesson,
        status=status,
        expires=lesson.expires if status == "pending" else None,
        evidence=tuple(sorted(evidence.values(), key=lambda item: item.ts)),
    )


def sightings(evidence: Iterable[Evidence]) -> int:
    return len({item.conversation for item in evidence})


def _confidence_after(operation: Operation, base: float, evidence: Iterable[Evidence]) -> float:
    if "confidence" in operation.fields:
        return confidence.bounded(operation.fields["confidence"])
    base += confidence.STEPS.get(operation.op, 0.0)
    if operation.evidence and operation.op in ("stated", "confirmed"):
        base = max(base, confidence.from_sightings(sightings(evidence)))
    return confidence.bounded(base)


def _status(lesson: Lesson) -> Status:
    if lesson.flagged and lesson.status in ("active", "stale"):
        return "pending"
    if lesson.status == "active" and lesson.base_confidence < STALE_BELOW:
        return "stale"
    seen_here = lesson.source == "observed" and not lesson.imported_from and not lesson.flagged
    if lesson.status == "pending" and seen_here and lesson.base_confidence >= confidence.ACTIVATES_AT:
        return "active"
    return lesson.status
