"""How sure a group of lessons is."""

from collections.abc import Collection
from math import fsum  # `statistics` is slow to import

from learnt.lessons.lesson import Lesson


def mean_confidence(lessons: Collection[Lesson]) -> float:
    return round(fsum(lesson.confidence for lesson in lessons) / len(lessons), 2)
