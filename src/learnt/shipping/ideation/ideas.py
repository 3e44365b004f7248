"""What the agents answer, and what is reported."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Rating = Annotated[int, Meta(ge=1, le=5)]


class Proposal(Struct, kw_only=True, frozen=True):
    title: Annotated[str, Meta(pattern=r"\S")]
    summary: str
    files: tuple[str, ...] = ()


class Proposals(Struct, frozen=True):
    ideas: list[Proposal]


class Judgement(Struct, kw_only=True, frozen=True):
    number: int
    verdict: Literal["keep", "kill"]
    objection: str  # the strongest one
    reason: Annotated[str, Meta(pattern=r"\S")]
    impact: Rating
    confidence: Rating
    effort: Rating


class Judgements(Struct, frozen=True):
    judgements: list[Judgement]


class Idea(Struct, kw_only=True, frozen=True):
    title: str
    summary: str
    files: tuple[str, ...]  # only those that the repository has
    angles: tuple[str, ...]
    variants: tuple[str, ...] = ()  # the titles that were merged into it
    reason: str = ""
    objection: str = ""
    impact: int | None = None
    confidence: int | None = None
    effort: int | None = None
    score: float | None = None


class Ideation(Struct, kw_only=True):
    topic: str
    ideas: list[Idea] = []  # the best survivors, in order
    runners_up: list[Idea] = []
    rejected: list[Idea] = []
    unfiltered: list[Idea] = []  # only if the filter failed
    warnings: list[str] = []
    error: str = ""
    dollars: float | None = None
