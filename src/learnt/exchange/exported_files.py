"""The files that `learnt export` has written, kept so that forgetting a lesson can find its copies."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from learnt.base.errors import LearntError
from learnt.base.files import open_text
from learnt.lessons.erasing import Eraser
from learnt.store import documents, layout
from learnt.store.journal import locked


class ExportedFiles:
    """Of all projects, since any of them exports the global lessons."""

    def __init__(self, home: Path) -> None:
        self._list = home / layout.EXPORTS

    def remember(self, path: Path) -> None:
        with locked(self._list.parent, "exports"):
            names = sorted({str(each) for each in (*self._existing(), path.resolve())})
            documents.save(self._list, names)

    def holding(self, eraser: Eraser) -> Iterator[Path]:
        for path in self._existing():
            with suppress(OSError, LearntError), open_text(path, errors="replace") as file:
                if eraser.occurs_in(file.read()):
                    yield path

    def _existing(self) -> list[Path]:
        names = documents.load_if_whole(self._list, list[str]) or []
        return [path for path in map(Path, names) if path.is_file()]
