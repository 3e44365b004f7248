"""Reads the timeline, and pairs what started with what completed."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from learnt.store import layout
from learnt.store.journal import Journal
from learnt.store.timeline import STARTED, Entry, entry_from

# Kinds of entry by which learnt checks itself. They are not something that the user did.
BOOKKEEPING = ("suggestion", "recovery")
_LONGEST_BELIEVABLE = timedelta(days=365).total_seconds()


class Activity(msgspec.Struct, kw_only=True):
    skill: str
    kind: str
    branch: str
    session: str
    started: datetime
    ended: datetime | None = None  # None while it runs, and for ever if it was killed
    outcome: str = ""
    seconds: float | None = None
    details: dict[str, Any] = {}

    @property
    def latest(self) -> datetime:
        return self.ended or self.started


def read_entries(project_folder: Path) -> list[Entry]:
    """Oldest first, each once: imports and merged journals add rows out of order."""
    return sorted(_entries(project_folder / layout.TIMELINE), key=lambda entry: entry.ts)


def paired(entries: Iterable[Entry]) -> list[Activity]:
    """In the order of their last sign of life. An end without a start is an activity all the same."""
    activities: list[Activity] = []
    running: dict[tuple[str, str, str], Activity] = {}
    for entry in entries:
        # Old rows name no session, and a conversation may end on another branch than it began on.
        key = (entry.kind, entry.skill, entry.session or entry.branch)
        activity = None if entry.event == STARTED else running.pop(key, None)
        if activity is None:
            activity = _begun_by(entry)
            activities.append(activity)
        if entry.event == STARTED:
            running[key] = activity
        else:
            _end(activity, entry)
    return sorted(activities, key=lambda activity: activity.latest)


def _entries(path: Path) -> Iterator[Entry]:
    loosely = Journal(path, dict)
    seen: set[bytes] = set()
    for line, entry in Journal(path, Entry).scan():
        if line not in seen and (found := entry or entry_from(loosely.decode(line))):
            seen.add(line)
            yield found


def _begun_by(entry: Entry) -> Activity:
    earlier = 0 if entry.event == STARTED else _stated_seconds(entry) or 0
    return Activity(
        skill=entry.skill,
        kind=entry.kind,
        branch=entry.branch,
        session=entry.session,
        started=entry.ts - timedelta(seconds=min(earlier, max(entry.ts.timestamp(), 0))),
        details=entry.details,
    )


def _end(activity: Activity, entry: Entry) -> None:
    elapsed = (entry.ts - activity.started).total_seconds() or None
    activity.ended = entry.ts
    activity.branch = entry.branch or activity.branch
    activity.outcome = entry.outcome
    activity.seconds = elapsed if (stated := _stated_seconds(entry)) is None else stated
    activity.details = activity.details | entry.details


def _stated_seconds(entry: Entry) -> float | None:
    """A script that lost its start time states the seconds since 1970."""
    return None if (entry.duration_s or 0) > _LONGEST_BELIEVABLE else entry.duration_s
