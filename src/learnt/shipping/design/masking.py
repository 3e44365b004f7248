"""Which pixels differ by more than antialiasing explains.

Antialiasing only blends neighbouring colours and moves ink by less than a pixel. So it cannot turn one flat
area into another, and it cannot bring in a colour that the other picture has nowhere near.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learnt.shipping.design.pictures import Picture

Mask = NDArray[np.bool_]
_Array = NDArray[Any]

_ROUNDING = 3  # levels of 255 that colour conversion and dithering account for
_THIN_STROKE = 0.5  # of its contrast, a stroke loses this much when it is spread over two pixels
_ONE_SIDED = 0.95
_INK_RADIUS = 3
_STRIP = 256  # rows at a time, to bound memory


def differing(first: Picture, second: Picture) -> Mask:
    mask = np.zeros(first.shape[:2], bool)
    for top in range(0, len(mask), _STRIP):
        start = max(0, top - _INK_RADIUS)
        rows = slice(start, top + _STRIP + _INK_RADIUS)
        if not np.array_equal(first[rows], second[rows]):
            strip = _differing(first[rows].astype(np.int16), second[rows].astype(np.int16))
            mask[top : top + _STRIP] = strip[top - start :][:_STRIP]
    return mask


def _differing(first: _Array, second: _Array) -> Mask:
    change = first - second
    low, high = _around(first, np.minimum), _around(first, np.maximum)
    other_low, other_high = _around(second, np.minimum), _around(second, np.maximum)
    foreign = reduce(np.maximum, (other_low - first, first - other_high, low - second, second - high))
    contrast = np.maximum(high - low, other_high - other_low)
    # Ink that moved is darker here and lighter there. Ink that was recoloured changes one way only.
    net, gross = _around(change, np.add, _INK_RADIUS), _around(abs(change), np.add, _INK_RADIUS)
    unexplained = (foreign > _THIN_STROKE * contrast) | (abs(net) > _ONE_SIDED * gross)
    swapped = _is_flat(high - low) & _is_flat(other_high - other_low) & (abs(change) > _ROUNDING).any(axis=2)
    mask: Mask = ((foreign > _ROUNDING) & unexplained).any(axis=2) | swapped
    return mask


def _is_flat(spread: _Array) -> _Array:
    """Part of some 3 by 3 square of one colour."""
    return _around(np.asarray((spread == 0).all(axis=2)), np.logical_or)


def _around(values: _Array, combine: Callable[[_Array, _Array], _Array], radius: int = 1) -> _Array:
    for _ in ("rows", "columns"):
        padded = np.pad(values, [(radius, radius)] + [(0, 0)] * (values.ndim - 1), mode="edge")
        shifted = [padded[offset : offset + len(values)] for offset in range(2 * radius + 1)]
        values = reduce(combine, shifted).swapaxes(0, 1)
    return values
