"""The records of `todos.jsonl`: what was decided about each todo."""

from typing import Literal

from msgspec import Struct

from learnt.store import layout
from learnt.store.journal import Journal
from learnt.store.projects import Project
from learnt.store.records import Moment, Version

Status = Literal["open", "approved", "deferred", "dropped", "done"]


class TodoDecision(Struct, kw_only=True, frozen=True):
    v: Version = 1
    ts: Moment
    todo: str  # its id, which is a digest of its text
    status: Status


def journal(project: Project) -> Journal[TodoDecision]:
    return Journal(project.folder / layout.TODOS, TodoDecision)
