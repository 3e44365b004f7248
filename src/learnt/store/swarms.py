"""The record of `swarms/<id>/journal.jsonl`. Each line is the whole swarm, and the last sound one counts."""

from typing import Literal

from msgspec import Struct

from learnt.store.records import Version


class Stream(Struct, kw_only=True):
    name: str
    branch: str
    state: Literal["waiting", "built", "merged", "failed"] = "waiting"
    start: str = ""  # the commit that it is built on
    before: str = ""  # the swarm's branch, before and after it was merged
    after: str = ""
    agent: str = ""
    reason: str = ""  # for the agent
    summary: str = ""
    error: str = ""


class Swarm(Struct, kw_only=True):
    v: Version = 1
    id: str
    branch: str
    base: str
    streams: list[Stream]
    baseline: list[str] | None = None  # what fails before any of it
    dollars: float = 0
    flags: list[str] = []  # where it weakens the checks
    warnings: list[str] = []
    discoveries: list[str] = []

    @property
    def is_done(self) -> bool:
        return all(stream.state == "merged" for stream in self.streams)
