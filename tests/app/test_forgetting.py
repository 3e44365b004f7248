"""`forget` beyond the lesson's own journal."""

import json

import pytest

from learnt.lessons.memory import Memory
from learnt.store import lines
from tests.support.driver import store, stored_bytes

RULE = 'Bind "cart_id" as a parameter, also in 报表'
RECORDS = ("reviews.jsonl", "triage.jsonl", "runs/a1/journal.jsonl", "swarms/b2/journal.jsonl")
RECORDS += ("runs/a1/research.json", "verdicts/c3.json", "qa/d4/report.json")


def record(text):
    return {"state": "done", "findings": [{"rule": f"Note: {text}", "line": 3}]}


@pytest.mark.parametrize("name", RECORDS)
def test_its_words_leave_other_records_which_stay_whole(learnt, repo, name):
    lesson, path = learnt.add(RULE), Memory.at(repo).project.folder / name
    for each in (path, store() / "global/triage.jsonl"):
        lines.append(each, json.dumps(record(RULE)).encode() + b"\n")

    assert learnt("forget", lesson["id"])["copies"] == []

    assert b"as a parameter" not in stored_bytes()
    assert json.loads(path.read_bytes()) == record("[forgotten]")


def test_a_plan_is_named_and_left(learnt, repo):
    lesson, plan = learnt.add(RULE), Memory.at(repo).project.folder / "runs/a1/plan.md"
    lines.append(plan, f"- {RULE}\n".encode())

    assert learnt("forget", lesson["id"])["copies"] == [str(plan)]
    assert RULE in plan.read_text(encoding="utf-8")


def test_a_lesson_of_one_word_does_not_spoil_a_records_state(learnt, repo):
    lesson, path = learnt.add("Done"), Memory.at(repo).project.folder / "runs/a1/journal.jsonl"
    lines.append(path, json.dumps(record("other")).encode() + b"\n")

    learnt("forget", lesson["id"])

    assert json.loads(path.read_bytes()) == record("other")
