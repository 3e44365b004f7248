"""Counts a book's lessons from an index of theirs alone, which stays quick with very many."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from learnt.lessons.book import STATUS, Book
from learnt.lessons.lesson import Lesson
from learnt.store.guards import Guard

_GROUPS = """
SELECT domain, type, source, status, count(*), count(*) FILTER (WHERE lapses <= :now)
FROM lessons GROUP BY domain, type, source, status
"""
_BEST_OF_GROUP = f"""
SELECT base, confirmed, id FROM lessons
WHERE (domain, type, source, status) = (:domain, :type, :source, 'active') AND {STATUS} = 'active'
ORDER BY base DESC, confirmed DESC LIMIT :most
"""
ACTIVE_AND_GUARDED = f"status = 'active' AND guard IS NOT NULL AND {STATUS} = 'active'"


class Group(NamedTuple):
    """The lessons that are alike in these fields. Their status is today's, after decay and expiry."""

    domain: str
    type: str
    source: str
    status: str
    lessons: int


def groups(book: Book) -> Iterator[Group]:
    for domain, kind, source, status, lessons, lapsed in book.query(_GROUPS):
        if lessons > lapsed:
            yield Group(domain, kind, source, status, lessons - lapsed)
        if lapsed:
            yield Group(domain, kind, source, "stale" if status == "active" else "retired", lapsed)


def best_of_each_domain(book: Book, among: list[Group], most: int) -> list[Lesson]:
    """The active lessons with the highest confidence before decay, and of those the latest."""
    ranked: dict[str, list[tuple[float, float, str]]] = {}
    for group in among:
        if group.status == "active":
            found = book.query(_BEST_OF_GROUP, most=most, **group._asdict())
            ranked.setdefault(group.domain, []).extend(found)
    best = (name for rows in ranked.values() for *_, name in sorted(rows, reverse=True)[:most])
    return list(filter(None, map(book.get, best)))


def enforced(book: Book) -> int:
    stored = book.query(f"SELECT guard FROM lessons WHERE {ACTIVE_AND_GUARDED}")
    return sum(msgspec.json.decode(guard, type=Guard).stance != "advise" for (guard,) in stored)
