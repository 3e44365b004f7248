"""Whether the store is private, writable and whole."""

import os
import stat
from collections.abc import Iterator
from typing import Any

from learnt.app.doctor.check import Check, fixable
from learnt.app.receipts import Receipts
from learnt.lessons.book import Book
from learnt.lessons.memory import Memory
from learnt.reflex import brief, place
from learnt.store import layout, lines
from learnt.store.journal import Journal


def store_checks(memory: Memory) -> Iterator[Check]:
    home = memory.project.home
    if not home.exists():
        return
    if not os.access(home, os.W_OK):
        yield Check("store", "problem", f"{home} cannot be written", "Change its owner, or set LEARNT_HOME.")
        return
    found = [check for book in memory.books for check in (*_index_checks(book), *_journal_checks(book))]
    if os.name == "posix" and stat.S_IMODE(home.stat().st_mode) & ~lines.PRIVATE_FOLDER:
        found.append(fixable("store", f"others can open {home}", lambda: home.chmod(lines.PRIVATE_FOLDER)))
    if (memory.project.folder / layout.PROJECT).exists() and not memory.project.record:
        found.append(fixable("store", f"{layout.PROJECT} is damaged", memory.prepare_hooks))
    if Receipts().is_damaged:
        remedy = "Delete it. Uninstalling will still work, but may leave an empty settings file."
        found.append(Check("store", "warning", f"{home / layout.INSTALLS} is damaged", remedy))
    compiled = place.find(str(home), str(memory.project.root))
    if memory.project.record and (compiled is None or compiled.stale):
        found.append(fixable("store", "the settings that hooks read are out of date", memory.prepare_hooks))
    yield from found or [Check("store", "ok", "the journals and indexes are whole")]


def _index_checks(book: Book) -> Iterator[Check]:
    if not book.index.operations.size():
        return
    if not (book.index.is_current() and book.index.is_sound() and brief.load(str(book.folder))):
        detail = f"the {book.scope} index is missing, damaged or behind"
        yield Check(
            "store", "problem", detail, "Run `learnt doctor --fix`.", lambda: book.refresh(verify=True)
        )


def _journal_checks(book: Book) -> Iterator[Check]:
    """The histories need only be JSON: what their rows must hold depends on the tool that wrote them."""
    journals: list[Journal[Any]] = [book.index.operations, book.index.outcomes, book.index.tombstones]
    for journal in journals + [Journal(book.folder / name, dict) for name in layout.HISTORIES]:
        scanned = enumerate(journal.scan(), 1)
        if bad := [
            str(number) for number, (line, record) in scanned if record is None and not line.isspace()
        ]:
            remedy = "Upgrade learnt if a newer version wrote it; otherwise correct or delete it."
            yield Check("store", "warning", f"{journal.path}: cannot read line {', '.join(bad[:10])}", remedy)
