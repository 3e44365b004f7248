"""Rows of history, which have no identity of their own."""

from collections import Counter
from itertools import pairwise

from learnt.base.errors import LearntError
from learnt.exchange.document import Document
from learnt.exchange.fields import Fields
from learnt.exchange.parsed import HistoryRow, Record


class Identities:
    """Equal rows in one file are separate events; the same row in two files is a copy."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def of_row(self, row: Fields) -> str:
        if not row.values:
            raise LearntError("The record is empty")
        return self.of_text(repr(row.values))

    def of_text(self, content: str) -> str:
        fingerprint = hash(content)
        self._seen[fingerprint] += 1
        return f"{fingerprint}:{self._seen[fingerprint]}"


class History:
    """Hands one file's rows up, to be stored."""

    def __init__(self, kind: str, document: Document) -> None:
        self._kind = kind
        self._file = document.path.name
        self._owner = _owner(document)
        self._identities = Identities()

    def row(self, row: Fields) -> Record:
        return self._with(self._identities.of_row(row), row.as_written)

    def record(self, text: str) -> Record:
        return self._with(self._identities.of_text(text), text)

    def _with(self, identity: str, content: object) -> Record:
        history = HistoryRow(self._kind, content, self._file, self._owner)
        return Record(f"{self._owner}/{identity}", history=history)


def _owner(document: Document) -> str:
    """The folder under gstack's `projects`. Whoever names that folder, or a file in it, vouches for it."""
    if document.folder is None:
        return ""
    walked = (document.folder.resolve().name, *document.path.relative_to(document.folder).parent.parts)
    owners = [name for parent, name in pairwise(walked) if parent == "projects"]
    return owners[-1] if owners else ""
