"""`learnt forget`: erase a lesson, and name the copies that are not learnt's to change."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from learnt.app import authority, sharing, upkeep
from learnt.continuity import recaps
from learnt.exchange.exported_files import ExportedFiles
from learnt.learning.cursors import Cursors
from learnt.lessons.erasing import Eraser
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory
from learnt.store.journal import locked

_ID_IN_NAME = 8  # Gemini CLI names a transcript after this much of the conversation's id


@dataclass(frozen=True)
class Forgotten:
    lesson: Lesson
    copies: list[str]


def forget(memory: Memory, lesson: Lesson, *, dry_run: bool = False) -> Forgotten:
    authority.require_user("forget", [lesson])
    own = memory.project.folder
    folders = [own] if lesson.scope == "project" else [path for path in own.parent.glob("*") if path.is_dir()]
    eraser = Eraser(memory.book_of(lesson), lesson)
    copies = [*_transcripts(lesson, folders, eraser), *_other_lessons(memory, lesson, eraser)]
    copies += [f"the import from {lesson.imported_from}"] if lesson.imported_from else []
    copies += map(str, eraser.left_in(folders))
    copies += sharing.files_of(memory, lesson)
    copies += map(str, ExportedFiles(memory.project.home).holding(eraser))
    copies += upkeep.before_forgetting(memory, lesson, eraser, dry_run=dry_run)
    if not dry_run:
        with locked(own, "learn"):
            eraser.erase(folders)
        recaps.refresh(memory.project)
        upkeep.after_changes(memory, [])
    return Forgotten(lesson, copies)


def _transcripts(lesson: Lesson, folders: list[Path], eraser: Eraser) -> Iterator[str]:
    conversations = {evidence.conversation for evidence in lesson.evidence} - {""}
    for path in (path for folder in folders for path in Cursors(folder).transcripts()):
        is_in_database = path.parent.is_file()
        if path.suffix == ".md" and path.is_file():  # named after its subject, not its conversation
            holds_it = eraser.occurs_in(path.read_text(encoding="utf-8", errors="replace"))
        else:
            holds_it = any(
                name in path.name or path.stem.endswith(name[:_ID_IN_NAME]) for name in conversations
            )
        if holds_it and (is_in_database or path.exists()):
            yield str(path)


def _other_lessons(memory: Memory, lesson: Lesson, eraser: Eraser) -> Iterator[str]:
    for book in memory.books:
        rows = book.query("SELECT id, text FROM lessons WHERE id != :id", id=lesson.id)
        yield from (f"the lesson {other}" for other, text in rows if eraser.occurs_in(text))
    yield from (
        f"its version in {project}" for project in lesson.promoted_from if project != memory.project.id
    )
