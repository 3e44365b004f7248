"""Records that are no lessons: gstack's timeline, health, reviews, checkpoints and triage; observations."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from learnt.base.errors import LearntError
from learnt.exchange.document import Document
from learnt.exchange.fields import Fields
from learnt.exchange.parsed import Findings, HistoryRow, Problem, Record
from learnt.exchange.readers.learnings import LESSON_NAMES, TEXT_NAMES

_NO_JOURNAL = "{}: recognised, but learnt has no journal for them yet"
_WORKING_ON = re.compile(r"^#+ *working on\b", re.IGNORECASE | re.MULTILINE)
_TRIAGE_COLUMNS = ("date", "repository", "type", "file pattern", "category")


@dataclass(frozen=True)
class Journal:
    """A log of JSON rows, known by its fields or by its file's name."""

    title: str
    file_name: str
    fits: Callable[[Fields], bool]
    kind: str = ""  # of history; without one, its rows are only counted

    def recognises(self, document: Document) -> bool:
        if any(row.has(*LESSON_NAMES) for row in document.sample):
            return False
        return document.name.endswith(self.file_name) or document.mostly(self.fits)

    def read(self, document: Document) -> Findings:
        return document.each_row((History(self.kind, document) if self.kind else Tally(self.title)).row)


OBSERVATIONS = Journal(
    "Observations",
    "observations.jsonl",
    lambda row: row.has("event") and row.has("tool", "toolname", "messagetext", "projectid", "raw"),
)
TIMELINE = Journal(
    "gstack timeline events", "timeline.jsonl", lambda row: row.has("skill") and row.has("event"), "timeline"
)
HEALTH = Journal(
    "gstack health scores",
    "health-history.jsonl",
    lambda row: row.has("score") and row.has("branch", "durations", "lint") and not row.has(*TEXT_NAMES),
    "health",
)
REVIEWS = Journal(
    "gstack reviews",
    "-reviews.jsonl",
    lambda row: row.has("skill") and row.has("status", "issuesfound", "findings") and not row.has("key"),
    "reviews",
)


def is_checkpoint(document: Document) -> bool:
    if not document.is_markdown:
        return False
    front = document.front
    has_state = front.has("filesmodified") or (front.has("branch") and front.has("status", "timestamp"))
    is_titled = bool(_WORKING_ON.search(document.head))
    is_filed = document.parents[-1] == "checkpoints"
    return has_state + is_titled + is_filed >= 2 or (has_state and document.front.has("timestamp"))


def read_checkpoint(document: Document) -> Findings:
    # A stray byte costs one character, not the checkpoint.
    text = document.text.encode(errors="surrogateescape").decode(errors="replace")
    yield History("checkpoints", document).record(text)


def is_greptile_history(document: Document) -> bool:
    return "greptile-history" in document.name


def read_greptile_history(document: Document) -> Findings:
    history = History("triage", document)
    for number, line in enumerate(document.text.split("\n"), start=1):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        is_layout = line.startswith("#") or cells[0].lower() == "date" or not cells[0].strip("-: ")
        if is_layout:
            continue
        if len(cells) >= len(_TRIAGE_COLUMNS):
            yield history.record("|".join(cells))
        else:
            yield Problem(document.path, number, f"The line is not {' | '.join(_TRIAGE_COLUMNS)}.")


class Tally:
    """Equal rows in one file are separate events; the same row in two files is a copy."""

    def __init__(self, title: str) -> None:
        self._note = _NO_JOURNAL.format(title)
        self._seen: Counter[int] = Counter()

    def row(self, row: Fields) -> Record:
        if not row.values:
            raise LearntError("The record is empty")
        return self.record(repr(row.values))

    def record(self, content: str) -> Record:
        fingerprint = hash(content)
        self._seen[fingerprint] += 1
        return Record(f"{fingerprint}:{self._seen[fingerprint]}", note=self._note)


class History:
    """Hands one file's rows up, to be stored."""

    def __init__(self, kind: str, document: Document) -> None:
        self._kind = kind
        self._file = document.path.name
        self._owner = _owner(document)
        self._tally = Tally(kind)

    def row(self, row: Fields) -> Record:
        return self._with(self._tally.row(row), row.as_written)

    def record(self, text: str) -> Record:
        return self._with(self._tally.record(text), text)

    def _with(self, counted: Record, content: object) -> Record:
        history = HistoryRow(self._kind, content, self._file, self._owner)
        return Record(f"{self._owner}/{counted.identity}", history=history)


def _owner(document: Document) -> str:
    """The folder under gstack's `projects`. Whoever names that folder, or a file in it, vouches for it."""
    if document.folder is None:
        return ""
    walked = (document.folder.resolve().name, *document.path.relative_to(document.folder).parent.parts)
    owners = [name for parent, name in pairwise(walked) if parent == "projects"]
    return owners[-1] if owners else ""
