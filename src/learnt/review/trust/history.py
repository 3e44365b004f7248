"""What trust is computed from: reviews grouped into distinct changes, regressions and health."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from learnt.base.git import TRUNKS
from learnt.store.health import HealthRecord
from learnt.store.reviews import ChangeClass, Review


@dataclass(frozen=True)
class Change:
    reviews: tuple[Review, ...]  # complete ones, oldest first

    @property
    def first(self) -> Review:
        return self.reviews[0]

    @property
    def id(self) -> str:
        return self.first.id

    @property
    def classes(self) -> frozenset[ChangeClass]:
        return frozenset(name for review in self.reviews for name in review.classes)


@dataclass(frozen=True)
class Setback:
    """A regression, found in git or reported."""

    ts: datetime
    kind: str  # revert, fix or reported
    classes: tuple[ChangeClass, ...]
    changes: tuple[str, ...] = ()  # the ids of those that it blames
    commit: str = ""
    reason: str = ""


@dataclass(frozen=True)
class History:
    now: datetime
    changes: tuple[Change, ...] = ()
    setbacks: tuple[Setback, ...] = ()
    health: tuple[HealthRecord, ...] = ()  # oldest first
    unknown_until: datetime | None = None  # git could not be searched up to here

    def can_vouch_for(self, change: Change) -> bool:
        return self.unknown_until is None or change.first.ts > self.unknown_until


def distinct_changes(reviews: Iterable[Review]) -> tuple[Change, ...]:
    groups: list[list[Review]] = []
    known: dict[Hashable, list[Review]] = {}
    for review in sorted(reviews, key=lambda each: each.ts):
        if review.status == "incomplete" or review.imported_from or not review.files:
            continue
        marks = list(_marks(review))
        group = next((known[mark] for mark in marks if mark in known), [])
        if not group:
            groups.append(group)
        group.append(review)
        known.update(dict.fromkeys(marks, group))
    return tuple(Change(tuple(group)) for group in groups)


def _marks(review: Review) -> Iterator[Hashable]:
    """Two reviews that share one are of the same change."""
    yield "id", review.id
    yield "start", review.branch, review.base
    yield "blobs", frozenset(review.files.values())
    for path, blobs in review.files.items():
        yield "edit", path, blobs
        if review.branch not in TRUNKS:  # a rebase gives a branch another base and other blobs
            yield "file", review.branch, path
