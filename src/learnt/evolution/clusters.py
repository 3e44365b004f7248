"""Groups lessons that are about the same thing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from learnt.evolution.similarity import Vector, dot, neighbours, vectors_of
from learnt.evolution.sureness import mean_confidence
from learnt.evolution.topics import spelled
from learnt.lessons.lesson import Lesson

LARGEST_CLUSTER = 10  # a skill has to stay short
_MEAN_COSINE = 0.13
_NEAREST_COSINE = 0.17


@dataclass(frozen=True)
class Cluster:
    lessons: tuple[Lesson, ...]  # the surest first
    topic: tuple[str, ...]  # the words that they share, most telling first, as a lesson spells them

    @property
    def confidence(self) -> float:
        return mean_confidence(self.lessons)


@dataclass
class _Group:
    members: list[int]
    total: Vector  # the sum of their vectors, which gives the mean cosine of two groups in one product


def clusters(lessons: Sequence[Lesson]) -> list[Cluster]:
    """Of two or more lessons, the largest first. The same lessons give the same clusters in any order."""
    lessons = sorted(lessons, key=lambda lesson: (lesson.text, lesson.id))
    vectors = vectors_of(lessons)
    groups = [_Group([position], dict(vector)) for position, vector in enumerate(vectors)]
    for _, one, other in sorted(neighbours(vectors, _NEAREST_COSINE), reverse=True):
        if _belong_together(groups[one], groups[other]):
            _join(groups, groups[one], groups[other])
    distinct = {id(group): group for group in groups if len(group.members) > 1}
    found = [_cluster(group, lessons, vectors) for group in distinct.values()]
    return sorted(found, key=lambda cluster: (-len(cluster.lessons), -cluster.confidence))


def _belong_together(one: _Group, other: _Group) -> bool:
    """By the mean over all their pairs, so that a chain of slight likenesses makes no cluster."""
    if one is other or len(one.members) + len(other.members) > LARGEST_CLUSTER:
        return False
    return dot(one.total, other.total) >= _MEAN_COSINE * len(one.members) * len(other.members)


def _join(groups: list[_Group], kept: _Group, merged: _Group) -> None:
    kept.members += merged.members
    for term, weight in merged.total.items():
        kept.total[term] = kept.total.get(term, 0.0) + weight
    for member in merged.members:
        groups[member] = kept


def _cluster(group: _Group, lessons: Sequence[Lesson], vectors: Sequence[Vector]) -> Cluster:
    members = sorted((lessons[at] for at in group.members), key=lambda each: (-each.confidence, each.text))
    holders = Counter(term for at in group.members for term in vectors[at])
    shared = [term for term, count in holders.items() if count > 1]
    shared.sort(key=lambda term: (-group.total[term] * holders[term], term))
    return Cluster(tuple(members), spelled(shared, members))
