"""What is concluded about a remark."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from learnt.store.reviews import Finding
from learnt.store.triage import Rank, Result
from learnt.triage.gathering import Remark

Tag = Literal["valid", "fixed", "already-fixed", "false-positive", "suppressed", "unclassified"]

RESULTS: dict[Tag, Result] = {
    "valid": "valid",
    "fixed": "fix",
    "already-fixed": "already-fixed",
    "false-positive": "fp",
}


class Reference(Struct, frozen=True):
    path: str
    line: int
    quote: str


class Verdict(Struct, kw_only=True, frozen=True):
    """Whatever it names has been checked."""

    tag: Tag
    why: str = ""
    commit: str = ""
    references: tuple[Reference, ...] = ()
    rank: Rank | None = None  # the severity that it deserves
    finding: Finding | None = None  # if it is valid
    entry: str = ""  # of the history, if that suppresses it


@dataclass
class Item:
    remark: Remark
    verdict: Verdict
    reply: str = ""  # the address of ours, once it is posted
    note: str = ""  # what was done about it, or why not
