"""Work that runs side by side, and ends at Ctrl-C."""

import threading
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(work: Callable[[_Item], _Result], items: Sequence[_Item], at_once: int) -> list[_Result]:
    """The results in order. Once any thread is interrupted no more is begun, and the caller is too."""
    results: dict[int, _Result] = {}
    is_stopped = threading.Event()

    def do(position: int) -> None:
        try:
            if not is_stopped.is_set():
                results[position] = work(items[position])
        except KeyboardInterrupt:  # it would kill the thread, and the pool would wait for ever
            is_stopped.set()

    # Unlike an executor's, these threads do not hold up the exit.
    with ThreadPool(max(1, min(at_once, len(items)))) as pool:
        try:
            pool.map(do, range(len(items)), chunksize=1)
        finally:
            is_stopped.set()
    if len(results) < len(items):
        raise KeyboardInterrupt
    return [results[position] for position in range(len(items))]
