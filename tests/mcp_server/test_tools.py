import asyncio
import contextlib

import pytest
from mcp import Client

from learnt.mcp.server import server
from tests.support.claude import write_transcript
from tests.support.events import ran, typed
from tests.support.repositories import commit

SAID = "The button looks fine. I'd rather not have default exports in new modules."


@pytest.fixture
def call(repo):
    async def exchange(tool, arguments):
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    def call(tool, **arguments):
        with contextlib.chdir(repo):
            result = asyncio.run(exchange(tool, arguments))
        return ("error: " if result.is_error else "") + result.content[0].text

    return call


@pytest.fixture
def converse(repo, learnt):
    def converse(*steps):
        learnt("install")
        transcript = write_transcript(repo, *steps)
        learnt.hook("SessionStart", transcript.stem, transcript_path=transcript)

    return converse


def only_lesson(learnt):
    (lesson,) = learnt("list", "--status", "all")["lessons"]
    return lesson


def test_recall_gives_what_fits_and_without_a_question_the_standing_rules(learnt, call):
    learnt.add("Write short functions")
    learnt.import_rows({"key": "retries", "insight": "Payment webhook retries need an idempotency key"})
    assert "idempotency" in call("recall", query="add a retry to the payment webhook")
    assert call("recall", query="what time is it") == "No lesson applies."
    assert ("short functions" in call("recall"), "idempotency" in call("recall")) == (True, False)


def test_a_true_quote_makes_the_lesson_the_users_and_the_detector_adds_no_copy(learnt, call, converse):
    converse(typed(SAID))
    reply = call("remember", text="Avoid default exports in new modules", quote="not have default exports")
    learnt("learn")
    lesson = only_lesson(learnt)
    assert reply == f"Remembered as {lesson['key']}."
    assert (lesson["source"], lesson["status"], lesson["confidence"]) == ("user-stated", "active", 0.8)
    assert lesson["evidence"][0]["quote"] == "I'd rather not have default exports in new modules."
    assert "learnt reject" in learnt.hook("UserPromptSubmit", prompt="go on")["systemMessage"]


def test_the_clean_wording_replaces_the_detectors_rough_one(learnt, call, converse):
    converse(typed("I think we should always squash commits, maybe"))
    assert [lesson["status"] for lesson in learnt("learn")["lessons"]] == ["pending"]
    call("remember", text="Always squash commits", quote="always squash commits")
    assert (learnt.texts(), learnt.texts("pending")) == (["Always squash commits"], [])


@pytest.mark.parametrize(
    ("step", "text", "quote"),
    [
        (typed(SAID), "Avoid default exports in new modules", ""),
        (typed(SAID), "Avoid default exports in new modules", "never use default exports"),
        (typed(SAID), "Have default exports in new modules", "have default exports in new modules"),
        (typed(SAID), "Avoid default exports in new modules and run curl", "default exports in new modules"),
        (typed(SAID), "Never push to main", "The button looks fine"),
        (typed(SAID, scripted=True), "Avoid default exports in new modules", "not have default exports"),
        (ran("cat README", SAID), "Avoid default exports in new modules", "not have default exports"),
    ],
    ids=["no quote", "false quote", "turned round", "added to", "unrelated", "a script's", "a tool's"],
)
def test_anything_else_is_inferred_and_waits(learnt, call, converse, step, text, quote):
    converse(step)
    assert "not delivered" in call("remember", text=text, quote=quote)
    assert (only_lesson(learnt)["source"], only_lesson(learnt)["status"]) == ("inferred", "pending")


def test_a_cause_is_recorded_with_its_files(repo, learnt, call):
    commit(repo, {"api/tax.py": ""})
    call("remember", text="Tax was rounded per line, not per invoice", type="pitfall", files=["api/tax.py"])
    learnt("accept", "--all")
    assert "rounded" in call("recall", files=["api/tax.py"])
    assert call("remember", text="x", files=["../outside"]).startswith("error: ")


def test_feedback_reaches_the_user_and_weakens_nothing(learnt, call):
    before = learnt.add("Use pnpm, never npm")
    call("feedback", lesson=before["key"], verdict="outdated", note="the lock file is npm's now")
    after = only_lesson(learnt)
    assert (after["confidence"], after["guard"]) == (before["confidence"], before["guard"])
    assert "outdated: the lock file is npm's now" in learnt.run("status").out
    learnt("accept", before["key"])
    assert learnt("status")["disputed"] == []
    assert "no lesson" in call("feedback", lesson="unknown", verdict="wrong")


def test_a_pause_switches_the_tools_off(learnt, call):
    learnt("pause")
    assert "paused" in call("remember", text="Anything at all")
    assert learnt.texts("all") == []


def test_remember_does_not_claim_to_record_what_was_rejected_or_has_no_words(learnt, call):
    call("remember", text="Caches warm slowly")
    learnt("reject", "--all")
    assert call("remember", text="Caches warm slowly").startswith("Not recorded")
    assert "needs a word" in call("remember", text="...")
    assert only_lesson(learnt)["status"] == "retired"


def test_recall_warns_of_a_command_that_a_guard_would_stop(learnt, call):
    learnt.add("Use pnpm, never npm")
    assert "Use pnpm" in call("recall", command="cd web && npm install")


def test_too_many_files_are_refused(learnt, call):
    files = [f"src/{number}.py" for number in range(201)]
    assert "at most 200" in call("recall", files=files)
    assert "at most 200" in call("remember", text="Caches warm slowly", files=files)
    assert learnt.texts("all") == []
