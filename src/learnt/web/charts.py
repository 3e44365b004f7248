"""The geometry of a line chart. Its template draws it as SVG, in percentages so that it fits any width."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil

_MOST_POINTS = 60


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    when: datetime
    value: float


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    top: float


def chart(
    series: Sequence[tuple[datetime, float]], top: float | None = None, *, by_time: bool = False
) -> Chart:
    shown = series[-_MOST_POINTS:]
    top = top or max(1, ceil(max((value for _, value in shown), default=1)))
    places = [when.timestamp() for when, _ in shown] if by_time else list(range(len(shown)))
    span = places[-1] - places[0] if shown else 0
    points = [
        Point(
            round(100 * (place - places[0]) / span, 2) if span else 50,
            round(100 - 100 * value / top, 2),
            when,
            value,
        )
        for place, (when, value) in zip(places, shown, strict=True)
    ]
    return Chart(points, top)
