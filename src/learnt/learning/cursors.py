"""How far each transcript has been learned. Losing this file costs time, never a double count."""

from pathlib import Path

import msgspec

from learnt.learning.transcripts import Transcript
from learnt.store import documents, layout

_HEAD_BYTES = 1024


class Cursor(msgspec.Struct, frozen=True, omit_defaults=True):
    offset: int
    size: int
    modified: int
    head: str
    as_hearsay: bool = False


class Cursors:
    def __init__(self, project_folder: Path) -> None:
        self._path = project_folder / layout.CURSORS
        self._cursors = documents.load_if_whole(self._path, dict[str, Cursor]) or {}

    def transcripts(self) -> list[Path]:
        return [Path(name) for name in self._cursors]

    def is_finished(self, transcript: Transcript) -> bool:
        cursor = self._of(transcript)
        return cursor is not None and (cursor.size, cursor.modified) == transcript.found_at

    def start_of(self, transcript: Transcript) -> Cursor:
        """Where to read on, with the transcript as it is before that; from the top if it was replaced."""
        (size, modified), head = transcript.stamp(), _head(transcript)
        old = self._of(transcript)
        has_grown = old is not None and old.head == head and old.size < size
        return Cursor(old.offset if old and has_grown else 0, size, modified, head, transcript.is_hearsay)

    def advance(self, reached: dict[Path, Cursor]) -> None:
        if reached:
            self._cursors |= {str(path): cursor for path, cursor in reached.items()}
            documents.save(self._path, self._cursors)

    def _of(self, transcript: Transcript) -> Cursor | None:
        """What was read as hearsay is read again once the user vouches for it."""
        cursor = self._cursors.get(str(transcript.path))
        return None if cursor and cursor.as_hearsay and not transcript.is_hearsay else cursor


def _head(transcript: Transcript) -> str:
    if transcript.member:
        return ""  # its name already tells it from any other
    with transcript.path.open("rb") as file:
        return layout.digest(file.read(_HEAD_BYTES).hex())
