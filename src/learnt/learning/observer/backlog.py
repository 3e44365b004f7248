"""The events that a model has not read yet."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from learnt.lessons.memory import Memory
from learnt.store import documents, layout
from learnt.store.events import Event
from learnt.store.observations import Observations

MOST_EVENTS = 500
_MOST_CHARACTERS = 150_000
_LATEST_CONVERSATIONS = 200
_LATEST_BYTES = 50 * 1024 * 1024


class _Mark(msgspec.Struct, frozen=True):
    """Several events can share a time."""

    ts: datetime
    ids: frozenset[str]


class Backlog:
    """Each choice of model has its own cursor, so that a second one can read the same events."""

    def __init__(self, memory: Memory) -> None:
        model = memory.settings.model
        reader = layout.digest(f"{model.agent} {model.endpoint} {model.name}", 4)
        self._path = memory.project.folder / f"observer-{reader}.json"
        self._observations = Observations(memory.project.folder)
        self._shortest = memory.settings.observer.min_messages
        self._read = documents.load_if_whole(self._path, dict[str, _Mark]) or {}

    def next_batch(self) -> list[Event]:
        """From the latest conversations first, as those matter most when the daily cap is near."""
        batch: list[Event] = []
        room = _MOST_CHARACTERS
        for event in self._unread():
            room -= len(event.text) + len(event.command)
            if len(batch) == MOST_EVENTS or room < 0:
                break
            batch.append(event)
        return batch

    def advance(self, batch: Sequence[Event]) -> None:
        for event in batch:
            mark = self._read.get(event.conversation)
            same_time = mark.ids if mark and mark.ts == event.ts else frozenset()
            self._read[event.conversation] = _Mark(event.ts, same_time | {event.id})
        documents.save(self._path, self._read)

    def _unread(self) -> Iterator[Event]:
        for events in self._observations.latest(_LATEST_CONVERSATIONS, _LATEST_BYTES):
            # learnt's own runs have no prompt: the adapters drop it.
            if len(events) < self._shortest or not any(event.kind == "prompt" for event in events):
                continue
            mark = self._read.get(events[0].conversation)
            yield from (e for e in events if not mark or (e.ts >= mark.ts and e.id not in mark.ids))
