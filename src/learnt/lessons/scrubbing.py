"""Takes a forgotten lesson's sentences out of the records of reviews, triage and runs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from learnt.base.files import write_atomically
from learnt.base.nested import with_strings
from learnt.lessons.tombstones import ERASED
from learnt.store import layout
from learnt.store.journal import Journal, locked

# Each is written under the lock of its own name.
_JOURNALS = (layout.REVIEWS, layout.TRIAGE, layout.TODOS)
_FOLDERS = (layout.VERDICTS, *layout.WORK)
_LARGEST_SEARCHED = 4 * 1024 * 1024


def scrub(folder: Path, pattern: re.Pattern[str]) -> None:
    for path in (folder / name for name in _JOURNALS if (folder / name).exists()):
        with locked(folder, path.stem):
            Journal(path, dict).rewrite(lambda line, _: _scrubbed(line, pattern))
    for path in _files_of_work(folder):
        if path.suffix == ".jsonl":
            Journal(path, dict).rewrite(lambda line, _: _scrubbed(line, pattern))
        elif path.suffix == ".json" and (revised := _scrubbed(data := path.read_bytes(), pattern)) != data:
            write_atomically(path, revised)


def beyond_reach(folder: Path, pattern: re.Pattern[str]) -> Iterator[Path]:
    """An approval is bound to its plan, evidence is a program's output, and the timeline is synced."""
    others = (path for path in _files_of_work(folder) if path.suffix not in (".json", ".jsonl"))
    for path in (
        *(each for each in others if each.stat().st_size <= _LARGEST_SEARCHED),
        folder / layout.TIMELINE,
    ):
        with suppress(FileNotFoundError):
            if pattern.search(path.read_text(encoding="utf-8", errors="replace")):
                yield path


def _files_of_work(folder: Path) -> list[Path]:
    return [path for name in _FOLDERS for path in sorted((folder / name).rglob("*")) if path.is_file()]


def _scrubbed(data: bytes, pattern: re.Pattern[str]) -> bytes:
    """What does not hold the sentences stays byte for byte; what is damaged is treated as text."""
    try:
        value = json.loads(data)
        revised = with_strings(value, lambda text: pattern.sub(ERASED, text))
        return data if revised == value else msgspec.json.encode(revised) + b"\n"
    except (ValueError, RecursionError):
        return pattern.sub(ERASED, data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
