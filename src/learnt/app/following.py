"""Picks up what other tools have learned since the last look, for those who use both."""

import os
from contextlib import suppress
from pathlib import Path

from learnt.app import peer_stores
from learnt.lessons.memory import Memory
from learnt.store import documents, layout, log
from learnt.store.journal import BusyError, locked

SETTING = "imports.follow"

_STAMPS = "followed.json"
# These grow with every tool call and hold no lesson.
_ALWAYS_CHANGING = ("observations", "timeline", "skill-gaps", "project.json", ".")


def pick_up(memory: Memory) -> None:
    """Whatever is new waits in the inbox."""
    if memory.settings.imports.follow:
        with suppress(BusyError), locked(memory.project.folder, "follow", timeout=0):
            _import_changed(memory)


def _import_changed(memory: Memory) -> None:
    stamps_file = memory.project.folder / _STAMPS
    before = documents.load_if_whole(stamps_file, dict[str, str]) or {}
    stores = peer_stores.of_other_tools(memory.project.root)
    # Taken first: a row that is written meanwhile then makes the stamp stale, not wrong.
    stamps = {layout.digest(str(store.path)): _stamp(store.path) for store in stores}
    changed = [
        store for store in stores if before.get(name := layout.digest(str(store.path))) != stamps[name]
    ]
    if not changed:
        return
    from learnt.app import gathering, importing  # slow to import, and most runs find nothing new

    gathered = gathering.from_stores(memory.project.root, changed)
    for problem in importing.take_in(memory, gathered, importing.Choices()).problems:
        log.report("import", problem)
    documents.save(stamps_file, before | stamps)


def _stamp(store: Path) -> str:
    files = [store]
    for parent, folders, names in os.walk(store):
        folders[:] = [name for name in folders if not name.startswith(_ALWAYS_CHANGING)]
        files += [Path(parent, name) for name in names if not name.startswith(_ALWAYS_CHANGING)]
    states = []
    for path in sorted(filter(os.path.isfile, files)):
        with suppress(OSError):
            status = path.stat()
            states.append((path.name, status.st_size, status.st_mtime_ns))
    return layout.digest(repr(states))
