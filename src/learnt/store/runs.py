"""The record of `runs/<id>/journal.jsonl`. Each line is the whole run, and the last sound one counts."""

from typing import Literal

from msgspec import Struct

from learnt.store.records import Moment, Version

Phase = Literal[
    "office-hours", "plan", "approval", "set-up", "build", "health", "review", "qa", "ship", "archive"
]
State = Literal["running", "waiting", "failed", "done", "aborted"]


class Return(Struct, frozen=True):
    """A gate has sent the work back."""

    phase: Phase
    round: int
    digest: str  # of what was wrong, to tell whether anything improves


class Spent(Struct, frozen=True):
    rounds: int = 0  # builds
    dollars: float = 0
    seconds: float = 0


class Run(Struct, kw_only=True):
    v: Version = 1
    id: str
    ts: Moment
    created: Moment
    request: str
    title: str = ""
    phase: Phase = "office-hours"  # the next to be completed
    state: State = "running"
    message: str = ""  # why it stopped, and what to do
    was_interrupted: bool = False  # in the middle of the phase
    checkout: str  # where it was started
    started_on: str = ""  # that checkout's branch
    remote: str = ""
    base_branch: str
    base: str  # the base's latest commit that the branch holds
    branch: str
    head: str = ""
    worktree: str
    max_cost: float | None = None  # from `--max-cost`, instead of the setting
    feedback: list[str] = []  # the user's, on the plan
    shown: str = ""  # digests of the plan
    approved: str = ""
    baseline: list[str] = []  # what fails on the base already
    problems: list[str] = []  # for the next build
    returns: list[Return] = []
    passed: dict[str, str] = {}  # by gate, the tree that passed it
    has_auto_fixed: bool = False
    spent: Spent = Spent()
    forgiven: Spent = Spent()  # by resuming after a limit
    discoveries: list[str] = []
    flags: list[str] = []  # where it weakens its own gates
    warnings: list[str] = []
    pull_request: str = ""
