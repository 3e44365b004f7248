"""The records of `triage.jsonl`: what became of a review bot's comment."""

from typing import Literal, get_args

from msgspec import Struct

from learnt.store.records import Moment, Version

Category = Literal[
    "race-condition",
    "null-check",
    "error-handling",
    "style",
    "type-safety",
    "security",
    "performance",
    "correctness",
    "other",
]
CATEGORIES: tuple[Category, ...] = get_args(Category)
Result = Literal["valid", "fix", "fp", "already-fixed"]
Rank = Literal["critical", "high", "medium", "low"]


class Entry(Struct, kw_only=True, frozen=True):
    """The latest record of an id wins."""

    v: Version = 1
    id: str
    ts: Moment
    repository: str  # owner/name
    type: Result
    pattern: str  # a path, in which `*` is a wildcard; empty for a top-level comment
    category: Category
    claim: str = ""  # gstack's lines have none
    confirmed: bool = False  # by the user; only such an `fp` suppresses
    bot: str = ""
    pull_request: int | None = None
    url: str = ""
    why: str = ""
    rank: Rank | None = None  # the severity that it deserved
    fix: tuple[str, ...] = ()  # digests of the lines of learnt's fix
    reply: str = ""  # the address of ours
    removed: bool = False
