"""The store's own files, changed as a bad disk, an editor or another version might."""

import json
import shutil
from pathlib import Path

from learnt.exchange.sync import union
from learnt.lessons.book import Book
from learnt.store import layout, projects
from tests.promises import tour
from tests.support.driver import Learnt, store
from tests.support.repositories import git

KEPT = Path(tour.__file__).with_name("0.1") / "store"
PIECES = "stated¦active¦retired¦user-stated¦*¦(¦[¦/¦..¦Z¦-¦started¦failed"
COMMANDS = [
    *tour.KEPT,
    "status",
    "retro",
    "gaps",
    "inbox",
    "export",
    "projects",
    "ceremony",
    "learn",
    "prune",
]
COMMANDS += ["add Cents", "checkpoint resume", "recall prices", "guard list", "autoship status"]


def rewritten(inputs, path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return inputs.json(json.loads(text), PIECES)
    return inputs.json_lines([json.loads(line) for line in text.splitlines()], PIECES)


def lesson_journals(inputs):
    """A bad line costs only itself, here and in a sync."""
    (source,) = KEPT.glob(f"projects/*/{layout.LESSONS}")
    whole = {"v": 1, "id": "o", "ts": "2026-01-02T03:04:05Z", "lesson": "whole", "op": "stated"}
    content = inputs.saved(rewritten(inputs, source)) + b"\n"
    content += json.dumps(whole | {"fields": {"text": "Use uv"}}).encode() + b"\n"
    (inputs.folder / layout.LESSONS).write_bytes(content)
    book = Book(inputs.folder, "project")
    book.index.hold_in_memory()
    lessons = [book.get(name) for (name,) in book.index.db.execute("SELECT id FROM lessons").fetchall()]
    book.index.close()
    assert "Use uv" in [lesson.text for lesson in lessons]
    entries = union.for_other_machines(union.entries_of(layout.LESSONS, content))
    assert "whole" in union.lessons_of(entries)


def whole_store(inputs):
    if not git(inputs.folder, "remote"):
        git(inputs.folder, "remote", "add", "origin", tour.REMOTE)
        git(inputs.folder, "switch", "--quiet", "--create", "feat/cart")
    shutil.rmtree(store(), ignore_errors=True)
    shutil.copytree(KEPT, store())
    for path in sorted(store().rglob("*.json*")):
        if path.name != layout.PROJECT and inputs.chance(0.5):
            path.write_bytes(rewritten(inputs, path).encode())
    assert projects.resolve(inputs.folder).record
    for command in inputs.sample(COMMANDS, 3):
        done = Learnt(inputs.folder).run(*command.split(), *inputs.choice([[], ["--json"]]))
        assert "Unexpected" not in done.err, f"{command}: {(store() / layout.LOG).read_text()[-200:]}"


PARSERS = (lesson_journals, whole_store)
