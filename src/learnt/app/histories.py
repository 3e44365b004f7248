"""Stores what another tool recorded about a project's past. A new kind is one row of `KINDS`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from learnt.app import peer_stores
from learnt.base.errors import LearntError
from learnt.continuity.checkpoints import document
from learnt.continuity.checkpoints.document import Checkpoint
from learnt.continuity.checkpoints.shelf import Shelf
from learnt.continuity.health import history as health_history
from learnt.continuity.timeline import Timeline
from learnt.exchange.parsed import HistoryRow
from learnt.review import imported
from learnt.review.ledger import Ledger
from learnt.safety.redaction import redact
from learnt.safety.screen import screen
from learnt.store import projects
from learnt.store.health import HealthRecord, record_from
from learnt.store.projects import Project
from learnt.store.timeline import entry_from
from learnt.triage import gstack
from learnt.triage.history import History

_LONGEST_CHECKPOINT = document.LONGEST // 2  # bytes; it can grow when it is written in our form


@dataclass(frozen=True)
class Kind:
    noun: str
    parse: Callable[[Any], Any]  # None if the row lacks what is needed
    unknown: Callable[[Project, list[Any]], list[Any]]  # those that are not stored yet, redacted
    add: Callable[[Project, list[Any]], object]
    reaches_agents: bool = False  # its free text is shown to them, so it is screened
    trusted: Callable[[Any], Any] = lambda record: record  # as it is stored with --trust


def _score(row: object) -> HealthRecord | None:
    """Without a tree, since an imported score is no evidence for a gate."""
    record = record_from(row)
    return record and replace(record, branch=redact(record.branch), commit=redact(record.commit), tree="")


def _checkpoint(text: str) -> Checkpoint | None:
    if len(text.encode()) > _LONGEST_CHECKPOINT:
        raise LearntError(f"It is larger than {_LONGEST_CHECKPOINT:,} bytes")
    return document.parse(redact(text))


def _unknown_scores(project: Project, records: list[HealthRecord]) -> list[HealthRecord]:
    known = {(each.ts, each.branch, each.score) for each in health_history.read(project)}
    offered = {(each.ts, each.branch, each.score): each for each in records}
    return [record for identity, record in offered.items() if identity not in known]


KINDS = {
    "timeline": Kind(
        "timeline event",
        entry_from,
        lambda project, entries: Timeline(project).unknown(entries),
        lambda project, entries: Timeline(project).add_new(entries),
    ),
    "health": Kind("health score", _score, _unknown_scores, health_history.append),
    "reviews": Kind(
        "review",
        imported.review_from,
        imported.unknown,
        lambda project, reviews: Ledger(project).append(reviews),
    ),
    "triage": Kind(
        "review-bot verdict",
        gstack.entry_from,
        gstack.unknown,
        lambda project, entries: History(project).add(entries, are_own=False),
        trusted=gstack.trusted,
    ),
    "checkpoints": Kind(
        "checkpoint",
        _checkpoint,
        lambda project, checkpoints: Shelf(project).unknown(checkpoints),
        lambda project, checkpoints: Shelf(project).add_new(checkpoints),
        reaches_agents=True,
    ),
}


@dataclass
class Stored:
    added: dict[str, int] = field(default_factory=dict)  # by kind
    notes: list[str] = field(default_factory=list)


def store(project: Project, rows: list[HistoryRow], *, trust: bool, dry_run: bool) -> Stored:
    stored = Stored()
    by_kind = defaultdict(list)
    for row in _own(project, rows, stored.notes):
        by_kind[row.kind].append(row)
    for name, own in by_kind.items():
        kind = KINDS[name]
        if new := kind.unknown(project, _records(kind, own, trust, stored.notes)):
            stored.added[name] = len(new)
            if not dry_run:
                projects.register(project)
                kind.add(project, new)
    return stored


def _own(project: Project, rows: list[HistoryRow], notes: list[str]) -> Iterable[HistoryRow]:
    owners = {row.owner for row in rows} - {""}
    others = owners - {peer_stores.gstack_slug(project.root)} if owners else owners
    if others:
        count = sum(row.owner in others for row in rows)
        notes.append(
            f"History of other projects, such as {min(others)}: left out ({count:,}). "
            "If it is this project's, name its folder."
        )
    return (row for row in rows if row.owner not in others)


def _records(kind: Kind, rows: list[HistoryRow], trust: bool, notes: list[str]) -> list[Any]:
    records = []
    refused: Counter[str] = Counter()
    for row in rows:
        try:
            records.append(_record(kind, row, trust))
        except LearntError as error:
            refused[f"A {kind.noun} in {row.file} was left out. {error}"] += 1
    notes += (reason + (f" ({count:,} times)" if count > 1 else "") for reason, count in refused.items())
    return records


def _record(kind: Kind, row: HistoryRow, trust: bool) -> Any:
    if (record := kind.parse(row.content)) is None:
        raise LearntError("It does not say what happened, or when")
    if kind.reaches_agents and not trust and (suspicion := screen(str(row.content))):
        raise LearntError(
            f"It reads like a prompt injection ({suspicion})", "To take it anyway, give --trust."
        )
    return kind.trusted(record) if trust else record
