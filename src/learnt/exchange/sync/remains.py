"""What a merge leaves of forgotten lessons: operations whose lesson has a tombstone, or whose twin has."""

from collections import defaultdict
from collections.abc import Iterator

from learnt.exchange.sync.twins import TWIN
from learnt.lessons.book import Book
from learnt.lessons.erasing import Eraser
from learnt.lessons.folding import fold
from learnt.lessons.lesson import Lesson
from learnt.store.records import Operation


class _Unfiltered(Book):
    """The index passes over a lesson that has a tombstone, but the eraser has to know its wordings."""

    def __init__(self, book: Book, histories: dict[str, list[Operation]]) -> None:
        super().__init__(book.folder, book.scope)
        self._histories = histories

    def history(self, lesson_id: str) -> list[Operation]:
        return self._histories[lesson_id]


def remains(book: Book) -> Iterator[tuple[Lesson, Eraser]]:
    """Read from the journal, so that a sync which was interrupted is finished by the next."""
    forgotten = _with_twins(book, {tombstone.lesson for tombstone in book.index.tombstones})
    histories = defaultdict(list)
    for operation in book.index.operations if forgotten else ():
        if operation.lesson in forgotten:
            histories[operation.lesson].append(operation)
    for history in histories.values():
        if lesson := fold(history, book.scope):
            yield lesson, Eraser(_Unfiltered(book, histories), lesson)


def _with_twins(book: Book, forgotten: set[str]) -> set[str]:
    operations = book.index.operations if forgotten else ()
    couples = [{each.lesson, str(each.fields[TWIN])} for each in operations if TWIN in each.fields]
    while reached := {name for couple in couples if couple & forgotten for name in couple} - forgotten:
        forgotten = forgotten | reached
    return forgotten
