"""Files that were cut short or overwritten, a clock that went back, and a later version's records."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from learnt.base.clock import now
from learnt.store import lines
from tests.support.claude import write_transcript
from tests.support.driver import run_hook, store
from tests.support.events import typed

KEPT = "Keep prices in cents"


@pytest.fixture
def folder(learnt, repo):
    learnt.add(KEPT)
    learnt("timeline", "add", json.dumps({"skill": "pricing", "event": "completed"}))
    learnt("checkpoint", "save", "Cart totals")
    write_transcript(repo, typed("What does the cart do?"), conversation="one")
    learnt("learn")
    return Path(learnt("status")["project"]["store"])


def assert_works(learnt, repo):
    assert [lesson["text"] for lesson in learnt("search", "prices")["lessons"]] == [KEPT]
    write_transcript(repo, typed("Always run the linter first"), conversation="one")
    learnt("learn")
    learnt("timeline", "add", json.dumps({"skill": "rounding", "event": "completed"}))
    learnt("checkpoint", "save", "Rounding")
    assert len(learnt.texts()) == 2
    assert all(f'"{skill}"' in json.dumps(learnt("timeline")) for skill in ("pricing", "rounding"))
    assert {each["title"] for each in learnt("checkpoint", "list")["checkpoints"]} == {
        "Cart totals",
        "Rounding",
    }


@pytest.mark.parametrize("tail", [b'{"v":1,"text":"\xe5\xaf', bytes(300)], ids=["torn", "zeroed"])
def test_every_journal_ends_badly(learnt, repo, folder, tail):
    for path in folder.rglob("*.jsonl"):
        path.write_bytes(path.read_bytes() + tail)
    assert_works(learnt, repo)


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda old: old[: len(old) // 2], lambda old: random.Random(0).randbytes(len(old))],
    ids=["emptied", "halved", "overwritten"],
)
def test_every_cache_is_damaged(learnt, repo, folder, damage):
    caches = [folder / name for name in ("index.db", "brief.bin", "recaps.bin", "cursors.json")]
    for path in [*caches, *(folder.parents[1] / "places").iterdir()]:
        path.write_bytes(damage(path.read_bytes()))
    assert_works(learnt, repo)


def test_any_one_page_of_the_index_is_lost(learnt, folder):
    whole, page = (folder / "index.db").read_bytes(), 4096
    for start in range(0, len(whole), page):
        (folder / "index.db").write_bytes(whole[:start] + bytes(page) + whole[start + page :])
        assert [lesson["text"] for lesson in learnt("search", "prices")["lessons"]] == [KEPT], start


def test_changes_count_after_the_clock_is_set_back(learnt, repo, folder):
    journal = folder / "lessons.jsonl"
    stated = json.loads(journal.read_text())
    journal.write_text(json.dumps(stated | {"ts": (now() + timedelta(days=400)).isoformat()}) + "\n")
    assert_works(learnt, repo)

    edited = learnt("edit", stated["lesson"], "--text", "Keep prices in pence")["lesson"]
    assert (edited["text"], edited["confidence"]) == ("Keep prices in pence", 0.8)
    learnt("reject", stated["lesson"])
    assert learnt.texts("retired") == ["Keep prices in pence"]


def test_outcomes_count_after_the_clock_is_set_back(learnt, folder):
    lines.touch(folder / "outcomes-collected", int((now() + timedelta(days=400)).timestamp() * 1e9))

    assert KEPT in learnt.told("SessionStart", "two")
    assert learnt("status")["outcomes"]["delivered"] == 1


def test_why_passes_over_a_damaged_mark(learnt, folder):
    learnt.told("SessionStart", "two")
    lines.append(folder / "conversations/two.jsonl", b'{"kind":"weighed"}\n{"kind":"delivered","ts":"x"}\n')

    assert [each["lesson"]["text"] for each in learnt("why")["delivered"]] == [KEPT]


def test_a_newer_versions_records_are_skipped_and_kept(learnt, repo, folder):
    newer = json.dumps({"v": 2, "id": "f" * 12, "op": "merged", "parts": [1, 2]}) + "\n"
    journals = [folder / "lessons.jsonl", folder / "timeline.jsonl"]
    for path in journals:
        path.write_text(path.read_text() + newer)
    project = folder / "project.json"
    project.write_text(json.dumps(json.loads(project.read_text()) | {"colour": "red"}))
    with closing(sqlite3.connect(folder / "index.db")) as index:
        index.executescript("PRAGMA user_version = 9999; DROP TABLE lessons;")

    assert_works(learnt, repo)
    learnt("forget", learnt.add("Write short functions")["id"])

    assert "newer-format" in learnt("status")["warnings"][0]
    assert all(newer in path.read_text() for path in journals)


def test_a_store_of_a_later_format_is_refused_and_left_as_it_is(learnt, repo, folder, tmp_path):
    def files():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in store().rglob("*")}

    (store() / "format").write_text("2\n")
    (tmp_path / "rules.jsonl").write_text('{"insight": "Use uv"}\n')
    commands = [("add", "Use uv"), ("import", tmp_path / "rules.jsonl"), ("forget", "keep-prices-cents")]
    commands += [("checkpoint", "save", "Cart"), ("config", "set", "recall.budget", "900"), ("list",)]
    commands += [(name,) for name in ("learn", "init", "install", "uninstall", "pause", "doctor", "sync")]
    before = files()

    for command in commands:
        done = learnt.run(*command)
        assert done.code == 1, command
        assert "written by a newer learnt" in done.out + done.err, command
    call = {"tool_name": "Bash", "tool_use_id": "a", "tool_input": {"command": "ls"}, "prompt": "prices"}
    for event in ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"):
        payload = {"hook_event_name": event, "session_id": "one", "cwd": str(repo), **call}
        done = run_hook(json.dumps(payload).encode(), "claude")
        assert (done.returncode, done.stdout) == (0, b"")
        assert b"written by a newer learnt" in done.stderr

    assert files() == before


@pytest.mark.parametrize("name", ["cursors.json", "project.json"])
def test_a_byte_that_is_not_utf8_in_a_file_of_state(learnt, repo, folder, name):
    path = folder / name
    path.write_bytes(path.read_bytes().replace(b"shop", b"sh\xffp"))
    assert_works(learnt, repo)


def test_a_store_that_an_export_makes_is_private(learnt, tmp_path):
    learnt("export", "--output", tmp_path / "lessons.jsonl")
    assert store().stat().st_mode & 0o777 == 0o700
