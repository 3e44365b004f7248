"""OpenCode's messages as events, whether they come from its database or from an export."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from learnt.agents.opencode.prompts import typed_words
from learnt.agents.opencode.tools import Call
from learnt.agents.payload import object_at, text_at
from learnt.base.clock import parse_time
from learnt.store.events import Event, Kind, Result

Fields = dict[str, Any]

ROLES = ("user", "assistant")

# `opencode run` has nobody to ask, and that is all that tells its sessions from the others.
_HEADLESS_RULE = {"permission": "question", "pattern": "*", "action": "deny"}
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Session:
    id: str
    root: str  # a subagent has a session of its own, below that of the conversation
    directory: str
    created: datetime
    permissions: object

    @property
    def is_headless(self) -> bool:
        return isinstance(self.permissions, list) and _HEADLESS_RULE in self.permissions


class Message:
    def __init__(self, session: Session, info: Fields, parts: list[Fields]) -> None:
        self.role = text_at(info, "role")
        self._session = session
        self._info = info
        self._parts = parts
        self._time = parse_time(object_at(info, "time").get("created")) or session.created
        self._subagent = "" if session.id == session.root else session.id

    def events(self) -> Iterator[Event]:
        if self._time < self._session.created:
            return  # a fork starts with a copy of its source, which is no second sighting of anything
        if self.role == "user" and not self._subagent and (words := typed_words(self._parts)):
            yield self._event(self._info, "prompt", text=words, scripted=self._session.is_headless)
        elif self.role == "assistant" and self._info.get("summary") is not True:
            yield from self._from_model()

    def _from_model(self) -> Iterator[Event]:
        is_complete = "completed" in object_at(self._info, "time")
        for part in filter(lambda part: text_at(part, "id"), self._parts):
            if part.get("type") == "tool":
                yield from self._from_call(part, object_at(part, "state"))
            elif part.get("type") == "text" and is_complete and (reply := text_at(part, "text").strip()):
                yield self._event(part, "reply", text=reply)
        if text_at(self._info.get("error"), "name") == "MessageAbortedError":
            yield self._event(self._info, "interruption")

    def _from_call(self, part: Fields, state: Fields) -> Iterator[Event]:
        if state.get("status") == "pending":
            return  # its arguments are still being written
        call = Call(text_at(part, "tool"), state.get("input"), self._session.directory)
        result, output, exit_code = _ending(call, state)
        self._time = max(self._time, parse_time(object_at(state, "time").get("end")) or self._time)
        fields = {"tool": call.tool, "command": call.command, "paths": call.paths, "content": call.content}
        fields["skill"] = call.skill
        yield self._event(part, "tool", call.cwd, result=result, text=output, exit_code=exit_code, **fields)
        if words := call.feedback(text_at(state, "error")):
            yield self._event({"id": f"{part['id']}:feedback"}, "prompt", text=words)

    def _event(self, source: Fields, kind: Kind, cwd: str = "", **fields: Any) -> Event:
        self._time += _TICK  # keeps the parts of one message in order
        return Event(
            id=text_at(source, "id") or f"{self._session.id}:{self._time.isoformat()}",
            conversation=self._session.root,
            agent="opencode",
            ts=self._time,
            kind=kind,
            cwd=cwd or self._session.directory,
            subagent=self._subagent,
            **fields,
        )


def _ending(call: Call, state: Fields) -> tuple[Result, str, int | None]:
    if state.get("status") == "completed":
        return call.completion(state)
    if state.get("status") == "error":
        return call.refusal(text_at(state, "error"))
    return "unknown", "", None
