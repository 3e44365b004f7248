"""Forgetting: the one operation that takes something out of the store."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from learnt.base.files import DRAFTS, write_atomically
from learnt.lessons import scrubbing
from learnt.lessons.book import Book
from learnt.lessons.lesson import Lesson
from learnt.lessons.tombstones import ERASED, tombstone_for
from learnt.reflex.terms import terms
from learnt.store import layout
from learnt.store.events import Event
from learnt.store.journal import Journal
from learnt.store.observations import Observations
from learnt.store.records import Operation


class Eraser:
    """Removes one lesson, in every wording it had, and the quotes that it was learned from."""

    def __init__(self, book: Book, lesson: Lesson) -> None:
        self._book = book
        self._lesson = lesson
        history = book.history(lesson.id)
        self._wordings = {item.fields["text"] for item in history if item.fields.get("text")}
        phrases = self._wordings | {evidence.quote for evidence in lesson.evidence if evidence.quote}
        self._pattern = _any_of(phrases)
        # In other records, a word or two may be a state, a branch or a path.
        self._sentences = _any_of(
            each for each in phrases if len(each.split()) > 2 or (not each.isascii() and len(terms(each)) > 2)
        )

    def erase(self, project_folders: Iterable[Path]) -> None:
        """The journal goes last, so that an interrupted run can be repeated."""
        for folder in project_folders:
            for journal in Observations(folder).journals():
                journal.rewrite(self._revise_event)
            for path in (folder / layout.CONVERSATIONS).glob("*.jsonl"):
                Journal(path, dict).rewrite(self._drop_if_mentioned)
            (folder / layout.NEWS / self._lesson.id).unlink(missing_ok=True)
            self._scrub_checkpoints(folder)
            scrubbing.scrub(folder, self._sentences)
            self._remove_drafts(folder)
        scrubbing.scrub(Path(layout.home(), layout.GLOBAL), self._sentences)
        index = self._book.index
        with self._book.maintained():
            self._remove_drafts(self._book.folder)
            index.outcomes.rewrite(self._drop_if_mentioned)
            index.operations.rewrite(self._revise_operation)
            index.tombstones.append([tombstone_for(self._lesson, self._wordings)])
            index.drop_forgotten()
            index.rebuild()

    def occurs_in(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def left_in(self, project_folders: Iterable[Path]) -> list[Path]:
        """The store's files that hold it, and that erasing does not change."""
        return [
            path for folder in project_folders for path in scrubbing.beyond_reach(folder, self._sentences)
        ]

    def _scrub_checkpoints(self, folder: Path) -> None:
        """An automatic one goes whole: it may quote the words cut short, where no pattern finds them."""
        conversations = {evidence.conversation for evidence in self._lesson.evidence} - {""}
        for path in (folder / layout.CHECKPOINTS).rglob("*.md"):
            text = path.read_text(encoding="utf-8", errors="replace")
            if path.name.startswith(layout.AUTOMATIC) and any(name in text for name in conversations):
                path.unlink()
            elif self.occurs_in(text):
                write_atomically(path, self._scrub(text).encode())
        (folder / layout.RECAPS).unlink(missing_ok=True)

    def _remove_drafts(self, folder: Path) -> None:
        """What killed writers left behind. Only those that hold the lesson: others may be in use."""
        for path in folder.rglob(DRAFTS):
            with suppress(FileNotFoundError):
                text = path.read_text(encoding="utf-8", errors="replace")
                if self.occurs_in(text) or any(each in text for each in (self._lesson.id, *self._wordings)):
                    path.unlink()

    def _drop_if_mentioned(self, line: bytes, record: object) -> bytes:
        return b"" if self._lesson.id.encode() in line else line

    def _revise_operation(self, line: bytes, operation: Operation | None) -> bytes:
        if operation is None:
            return self._revise_damaged(line)
        if operation.lesson == self._lesson.id:
            return line  # it goes once the tombstone is written
        if not any(self.occurs_in(evidence.quote) for evidence in operation.evidence):
            return line
        record = msgspec.json.decode(line)  # untyped, so that unknown fields survive
        for evidence in record["evidence"]:
            evidence["quote"] = self._scrub(evidence["quote"])
        return msgspec.json.encode(record) + b"\n"

    def _revise_event(self, line: bytes, event: Event | None) -> bytes:
        if event is None:
            return self._revise_damaged(line)
        scrubbed = {name: self._scrub(getattr(event, name)) for name in ("text", "command", "content")}
        revised = replace(event, **scrubbed)
        return line if revised == event else msgspec.json.encode(revised) + b"\n"

    def _revise_damaged(self, line: bytes) -> bytes:
        text = line.decode(errors="replace")
        return b"" if self._lesson.id in text or self.occurs_in(text) else line

    def _scrub(self, text: str) -> str:
        return self._pattern.sub(ERASED, text)


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(phrases, key=len, reverse=True)
    return re.compile("|".join(map(_phrase_pattern, longest_first)) or "(?!)", re.IGNORECASE)


def _phrase_pattern(phrase: str) -> str:
    words = phrase.rstrip(".。!！").split() or [phrase]
    return r"(?<![A-Za-z0-9])" + r"\s+".join(map(re.escape, words)) + r"(?![A-Za-z0-9])"
