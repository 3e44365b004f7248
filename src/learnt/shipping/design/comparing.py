"""How much two pictures differ, and where."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from msgspec import Struct
from PIL import Image, ImageDraw

from learnt.base.errors import LearntError
from learnt.shipping.design.masking import Mask, differing
from learnt.shipping.design.pictures import Picture

_CELL = 8  # differences in touching squares of this size are one region


class Box(Struct, frozen=True):
    x: float
    y: float
    width: float
    height: float

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(0, width) * max(0, height)
        return shared and shared / (self.width * self.height + other.width * other.height - shared)

    def place(self) -> str:
        return f"{self.width:.0f}x{self.height:.0f} at {self.x:.0f},{self.y:.0f}"


class Region(Box, frozen=True):
    pixels: int
    expected: str  # with `actual`, the commonest pair of colours among the pixels that differ
    actual: str


@dataclass(frozen=True)
class Comparison:
    mismatch: float
    regions: list[Region]
    mask: Mask


def compare(expected: Picture, actual: Picture) -> Comparison:
    if expected.shape != actual.shape:
        sizes = " and ".join(f"{each.shape[1]}x{each.shape[0]}" for each in (expected, actual))
        raise LearntError(
            f"The images have different sizes, {sizes}", "Export both at the same size and scale."
        )
    mask = differing(expected, actual)
    regions = [_region(rows, columns, expected, actual) for rows, columns in _clusters(mask)]
    regions.sort(key=lambda each: (-each.width * each.height, each.y, each.x))
    return Comparison(float(mask.mean()), regions, mask)


def overlay(picture: Picture, comparison: Comparison) -> Picture:
    """The picture faded, its differences red and their regions framed in blue."""
    faded = picture // 4 + 192
    faded[comparison.mask] = (255, 0, 0)
    image = Image.fromarray(faded)
    pen = ImageDraw.Draw(image)
    for each in comparison.regions:
        pen.rectangle(
            (each.x - 2, each.y - 2, each.x + each.width + 1, each.y + each.height + 1), outline="blue"
        )
    return np.asarray(image)


def _clusters(mask: Mask) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and columns of each cluster's pixels."""
    padded = np.pad(mask, [(0, -length % _CELL) for length in mask.shape])
    cells = padded.reshape(len(padded) // _CELL, _CELL, -1, _CELL).swapaxes(1, 2)
    left = {(row, column) for row, column in np.argwhere(cells.any(axis=(2, 3))).tolist()}
    while left:
        cluster = [left.pop()]
        for row, column in cluster:
            near = left.intersection(product(range(row - 1, row + 2), range(column - 1, column + 2)))
            left -= near
            cluster.extend(near)
        rows, columns = np.array(cluster).T
        cell, down, across = np.nonzero(cells[rows, columns])
        yield rows[cell] * _CELL + down, columns[cell] * _CELL + across


def _region(rows: np.ndarray, columns: np.ndarray, expected: Picture, actual: Picture) -> Region:
    sample = slice(None, None, len(rows) // 5000 + 1)
    pairs = np.hstack([each[rows[sample], columns[sample]] for each in (expected, actual)])
    colours, counts = np.unique(pairs, axis=0, return_counts=True)
    pair = colours[counts.argmax()].tobytes().hex()
    x, y = int(columns.min()), int(rows.min())
    width, height = int(columns.max()) - x + 1, int(rows.max()) - y + 1
    return Region(x, y, width, height, len(rows), f"#{pair[:6]}", f"#{pair[6:]}")
