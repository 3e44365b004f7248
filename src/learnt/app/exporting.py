"""`learnt export`: lessons as text for another store, another tool or a person."""

import os
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from learnt.agents.protocol import FileChange
from learnt.app.receipts import apply
from learnt.base.errors import LearntError
from learnt.exchange.exported_files import ExportedFiles
from learnt.exchange.writers import block
from learnt.exchange.writers.table import WRITERS
from learnt.lessons.book import STATUS
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory
from learnt.store.records import Scope


@dataclass(frozen=True)
class Selection:
    domain: str | None = None
    min_confidence: float = 0.0
    scope: Scope | None = None

    def of(self, lessons: list[Lesson]) -> list[Lesson]:
        """In an order that keeps the diff between two exports small."""
        return sorted(filter(self._includes, lessons), key=lambda each: (each.key, each.created, each.id))

    def _includes(self, lesson: Lesson) -> bool:
        in_domain = self.domain is None or lesson.domain.casefold() == self.domain.casefold()
        return in_domain and self.scope in (None, lesson.scope) and lesson.confidence >= self.min_confidence


@dataclass(frozen=True)
class Exported:
    exported: int
    pending: int  # left out, since nobody has reviewed them
    files: list[Path]
    content: str | None = None  # unless it went to a file


def export(
    memory: Memory, selection: Selection, form: str, output: Path | None, *, quotes: bool, dry_run: bool
) -> Exported:
    lessons = selection.of(memory.select(f"{STATUS} IN ('active', 'stale')"))
    content = "".join(WRITERS[form]([each if quotes else replace(each, evidence=()) for each in lessons]))
    pending = _pending(memory, selection)
    if output is None:
        return Exported(len(lessons), pending, [], content)
    path = _target(output)
    written = _write(memory, path, [FileChange(path, content.encode())], dry_run)
    return Exported(len(lessons), pending, written)


def export_into(memory: Memory, selection: Selection, path: Path, *, dry_run: bool) -> Exported:
    """An agent obeys this file, so it gets only what a hook would deliver, less what the file says itself."""
    path = _target(path)
    in_use = selection.of(memory.holding(f"{STATUS} = 'active'"))
    lessons = [each for each in in_use if not _came_from(each, path, memory.project.root)]
    lessons.sort(key=lambda lesson: not lesson.standing)
    written = _write(memory, path, block.changes(path, lessons), dry_run)
    return Exported(len(lessons), _pending(memory, selection), written)


def _came_from(lesson: Lesson, path: Path, root: Path) -> bool:
    return bool(lesson.origin) and (root / os.path.expanduser(lesson.origin)).resolve() == path.resolve()


def _pending(memory: Memory, selection: Selection) -> int:
    return len(selection.of(memory.select(f"{STATUS} = 'pending'")))


def _target(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise LearntError(f"{path} is not a regular file", "Name a file.")
    return path.absolute()


def _write(memory: Memory, path: Path, changes: list[FileChange], dry_run: bool) -> list[Path]:
    if not dry_run:
        str(path.resolve()).encode()  # fails before the write if `forget` could not be told of the file
    try:
        apply([] if dry_run else changes)
    except OSError as error:
        raise LearntError(f"Cannot write {path}: {error.strerror}", "Check the path.") from error
    if not dry_run:
        ExportedFiles(memory.project.home).remember(path)
    return [change.path for change in changes]
