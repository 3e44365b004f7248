"""What a user does to lessons: add, accept, reject, edit and merge."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from learnt.app import authority, sharing, upkeep
from learnt.base import git, worktree
from learnt.base.clock import now
from learnt.base.errors import LearntError, UsageError
from learnt.exchange.json_lines import decode_row
from learnt.exchange.readers import learnings
from learnt.learning.guards import arming
from learnt.learning.statements.describing import describe
from learnt.learning.statements.quoting import means_everywhere
from learnt.lessons import confidence
from learnt.lessons.lesson import Lesson, require_unchanged
from learnt.lessons.memory import Memory
from learnt.lessons.proposal import Proposal
from learnt.lessons.settling import known_as, resolve_contradictions, settle, take_over
from learnt.store import layout
from learnt.store.records import Evidence, Source

_JSON_ROW = re.compile(r'\s*\{\s*"')

_EXAMPLES = {"text": "Use pnpm, not npm", "key": "use-pnpm", "domain": "testing"}


@dataclass(frozen=True)
class Added:
    lesson: Lesson
    is_new: bool
    superseded: list[Lesson]


def add(memory: Memory, text: str, choices: Mapping[str, Any], *, dry_run: bool = False) -> Added:
    """`text` is a lesson or a gstack JSON row; `choices` are the fields that the user gave explicitly."""
    _require_words({**choices, "text": text})
    proposal = learnings.parse_row(decode_row(text)) if _JSON_ROW.match(text) else _from_words(memory, text)
    proposal = replace(proposal, **{"certain": True, **choices})
    if "files" in choices:
        files = in_project(memory, proposal.files)
        proposal = replace(proposal, files=files, standing=bool(choices.get("standing")))
    if shell := authority.agent_shell():
        proposal = _from_agent(proposal, shell)
    return keep(memory, proposal, dry_run=dry_run)


def keep(memory: Memory, proposal: Proposal, *, dry_run: bool = False) -> Added:
    with memory.writing(memory.book_of(proposal), dry_run=dry_run) as draft:
        lesson = settle(draft, proposal) or known_as(draft, proposal)
        if lesson is None:
            raise LearntError(
                "Those words already made a lesson, which may have been forgotten", "Say it anew."
            )
        superseded = [other for other in draft.changed if other.superseded_by == lesson.id]
        is_new = not draft.has_lesson(lesson.id)
    return Added(lesson if dry_run else _follow_up(memory, [lesson])[0], is_new, superseded)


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
    return accepted if dry_run else _follow_up(memory, accepted)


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
    _require_words(fields)
    authority.require_user("edit", [lesson], [fields[name] for name in ("text", "trigger") if name in fields])
    if "files" in fields:
        fields = {**fields, "files": in_project(memory, fields["files"])}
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
        return _follow_up(memory, [lesson])[0]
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


def _require_words(fields: Mapping[str, Any]) -> None:
    for name, example in _EXAMPLES.items():
        if name in fields and not any(map(str.isalnum, fields[name])):
            raise UsageError(f"A lesson's {name} needs a word in it", f'Give one such as "{example}".')


def _follow_up(memory: Memory, lessons: Sequence[Lesson]) -> list[Lesson]:
    armed = arming.arm(memory, lessons)
    upkeep.after_changes(memory, armed)
    return armed


def _from_words(memory: Memory, text: str) -> Proposal:
    root = memory.project.root
    evidence = Evidence(conversation="", ts=now(), quote=text)
    proposal = describe(text, lambda: memory.tracked_files)
    return replace(proposal, evidence=(evidence,), branch=git.branch(root), commit=git.head(root))


def _from_agent(proposal: Proposal, shell: authority.AgentShell) -> Proposal:
    """The user's, if all of it is in their prompt; otherwise a suggestion that confirms nothing."""
    is_faithful = all(map(shell.said, filter(None, [proposal.text, proposal.trigger])))
    within_scope = proposal.scope == "project" or means_everywhere(shell.prompt)
    if not (shell.typed and shell.requests("add") and is_faithful and within_scope):
        source: Source = "observed" if proposal.source == "observed" else "inferred"
        return replace(proposal, certain=False, source=source, evidence=())
    # With the prompt's own id and time, so that learning from the transcript does not count it again.
    said = Evidence(
        conversation=shell.conversation, ts=shell.typed.ts, quote=proposal.text, event=shell.typed.id
    )
    return replace(proposal, evidence=(said,) if proposal.evidence else ())
