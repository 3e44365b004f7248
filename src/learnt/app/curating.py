"""What a user does to the lessons that there are: accept, reject, edit and merge."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from learnt.app import authority, sharing, upkeep
from learnt.base import worktree
from learnt.base.clock import now
from learnt.base.errors import LearntError, UsageError
from learnt.learning.guards import arming
from learnt.lessons import confidence
from learnt.lessons.lesson import Lesson, require_unchanged
from learnt.lessons.memory import Memory
from learnt.lessons.settling import resolve_contradictions, take_over
from learnt.store import layout

_EXAMPLES = {"text": "Use pnpm, not npm", "key": "use-pnpm", "domain": "testing"}


def accept(memory: Memory, lessons: Sequence[Lesson], *, dry_run: bool = False) -> list[Lesson]:
    authority.require_user("accept", lessons)
    accepted = []
    for book, group in memory.by_book(lessons):
        with memory.writing(book, dry_run=dry_run) as draft:
            for lesson in group:
                least = confidence.CLEARLY_STATED if lesson.source == "user-stated" else confidence.ACCEPTED
                fields = {
                    "status": "active",
                    "flagged": "",
                    "superseded_by": "",
                    "dispute": "",
                    "confirmed": now(),
                }
                draft.apply(
                    lesson.id, "accepted", fields | {"confidence": max(least, lesson.base_confidence)}
                )
                take_over(draft, lesson)
                sharing.after_accepting(memory, draft, lesson)
                if lesson.source == "user-stated" and not lesson.imported_from:
                    resolve_contradictions(draft, draft.get(lesson.id), now())
        accepted += [draft.get(lesson.id) for lesson in group]
    return accepted if dry_run else follow_up(memory, accepted)


def reject(memory: Memory, lessons: Sequence[Lesson], *, dry_run: bool = False) -> list[Lesson]:
    """Retire lessons. What a rejected lesson had superseded holds again."""
    authority.require_user("reject", lessons)
    rejected = []
    for book, group in memory.by_book(lessons):
        with memory.writing(book, dry_run=dry_run) as draft:
            rejected += [draft.apply(lesson.id, "retired", {"status": "retired"}) for lesson in group]
            ids = {lesson.id for lesson in group if lesson.status == "active"}
            for earlier in book.select("status = 'superseded'"):
                if earlier.superseded_by in ids and draft.get(earlier.id).status == "superseded":
                    draft.apply(earlier.id, "edited", {"status": "active", "superseded_by": ""})
    if dry_run:
        return rejected
    for lesson in rejected:
        (memory.project.folder / layout.NEWS / lesson.id).unlink(missing_ok=True)
    upkeep.after_changes(memory, rejected)
    return rejected


def edit(
    memory: Memory,
    lesson: Lesson,
    fields: Mapping[str, Any],
    *,
    seen: datetime | None = None,
    dry_run: bool = False,
) -> Lesson:
    require_words(fields)
    authority.require_user("edit", [lesson], [fields[name] for name in ("text", "trigger") if name in fields])
    if "files" in fields:
        fields = {**fields, "files": in_project(memory, fields["files"])}
    if fields.get("key", lesson.key) != lesson.key:
        fields = {**fields, "key": as_key(fields["key"])}
    with memory.writing(memory.book_of(lesson), dry_run=dry_run) as draft:
        if seen:
            require_unchanged(draft.get(lesson.id), seen)
        if fields.get("key", lesson.key) != lesson.key and draft.has_key(fields["key"]):
            raise LearntError(f"Another lesson has the key {fields['key']!r}", "Choose a different one.")
        # A confidence that the user sets is the value now, not one from which decay is taken.
        fields = {**fields, "dispute": ""} if lesson.dispute else fields
        lesson = draft.apply(
            lesson.id, "edited", {**fields, "confirmed": now()} if "confidence" in fields else fields
        )
    if dry_run:
        return lesson
    if fields.keys() & {"text", "files"}:
        return follow_up(memory, [lesson])[0]
    upkeep.refresh_generated(memory, [lesson])
    return lesson


def merge(memory: Memory, lesson: Lesson, into: Lesson) -> Lesson:
    """`into` keeps its words, and gains the other's evidence."""
    authority.require_user("edit", [lesson, into])
    if lesson.id == into.id or lesson.scope != into.scope or into.status not in ("active", "pending"):
        raise LearntError(
            f"{lesson.key} cannot be merged into {into.key}", "Choose another that is in use here."
        )
    with memory.writing(memory.book_of(into)) as draft:
        draft.apply(lesson.id, "superseded", {"status": "superseded", "superseded_by": into.id})
        merged = draft.apply(into.id, "confirmed", {"confirmed": now()}, lesson.evidence)
    upkeep.after_changes(memory, [merged])
    return merged


def in_project(memory: Memory, paths: Sequence[str]) -> tuple[str, ...]:
    """Paths as typed in the current folder, named the way lessons name them."""
    root = memory.project.root
    names = []
    for path in filter(None, paths):
        name = path if path.startswith("*") else worktree.relative_to(str(root), path, os.getcwd())
        if name is None:
            raise UsageError(f"{path} is not inside {root}", "Name a file or folder of this project.")
        names.append(f"{name}/" if (root / name).is_dir() or path.endswith("/") else name)
    return tuple(names)


def as_key(typed: str) -> str:
    """All of its words, in a form that needs no quotes in a command."""
    return "-".join(re.findall(r"\w+", typed.lower()))


def require_words(fields: Mapping[str, Any]) -> None:
    for name, example in _EXAMPLES.items():
        if name in fields and not any(map(str.isalnum, fields[name])):
            raise UsageError(f"A lesson's {name} needs a word in it", f'Give one such as "{example}".')


def follow_up(memory: Memory, lessons: Sequence[Lesson]) -> list[Lesson]:
    try:
        armed = arming.arm(memory, lessons)
        upkeep.after_changes(memory, armed)
    except OSError as error:
        cause = f"The lesson is stored, but its guard or its promotion is not: {error.strerror}"
        raise LearntError(cause, "Check the store's free space, then repeat the command.") from error
    return armed
