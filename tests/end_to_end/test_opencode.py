"""learnt in the real OpenCode."""

import json

import pytest

from learnt.agents.hook_command import interpreter
from learnt.agents.opencode.history import OpenCodeHistory
from learnt.agents.protocol import Reading
from tests.rig.model import calls, says
from tests.rig.sandbox import wait_for
from tests.support.claude import write_transcript
from tests.support.driver import logged
from tests.support.events import typed
from tests.support.repositories import commit

pytestmark = pytest.mark.real_agent

RULE = "use pnpm, never npm"


@pytest.fixture
def ran(opencode, sandbox, repo):
    """The rule comes from Claude Code, and the package managers only note that they were run."""
    write_transcript(repo, typed(RULE))
    sandbox.learnt(repo, "learn")
    sandbox.learnt(repo, "install", "--agent", "opencode")
    return sandbox.recording_programs("npm", "pnpm")


def bash(command):
    return calls("bash", command=command)


def lessons(sandbox, repo):
    return {x["text"]: x for x in sandbox.learnt(repo, "list", "--status", "all")["lessons"]}


def last_result(request):
    return json.loads(request)["messages"][-1]["content"]


def test_a_headless_run_is_told_guarded_and_learned_from(opencode, sandbox, model, repo, ran, learnt):
    [rule] = lessons(sandbox, repo)
    commit(repo, {"billing/tax.py": "RATE = 19\n"})
    learnt.import_rows(
        {"insight": "Rates there are whole percents", "files": ["billing/tax.py"]},
        {"insight": "On `ledger checksum mismatch`, rebuild the ledger snapshot"},
    )
    sandbox.learnt(repo, "install", "--agent", "opencode", "--project")
    prompt = "Set it up. From now on always squash migrations."
    model.on(
        "Set it up",
        bash("npm install"),
        bash("pnpm install"),
        calls("read", filePath=str(repo / "billing/tax.py")),
        bash("echo 'error: ledger checksum mismatch'; exit 3"),
        calls("task", description="Fetch", prompt="Fetch packages", subagent_type="general"),
        calls("learnt_recall", query="ledger checksum mismatch"),
    )
    model.on("Fetch packages", bash("npm ci"), says("Stopped."))

    conversation = opencode.headless(repo, prompt)

    first, denied, _, read, failed, _, recalled = model.requests("Set it up")
    assert ran() == ["pnpm install"]
    assert first.count(rule) == 1
    assert last_result(denied).startswith("learnt stopped this call")
    assert rule in last_result(denied)
    assert "whole percents" in last_result(read)
    assert "rebuild the ledger snapshot" in last_result(failed)
    assert "rebuild the ledger snapshot" in last_result(recalled)
    assert rule in json.dumps(json.loads(recalled)["messages"][1])
    assert rule in model.requests("Fetch packages")[0]
    assert "learnt stopped this call" in model.requests("Fetch packages")[1]

    [new] = wait_for(lambda: [x for text, x in lessons(sandbox, repo).items() if "squash" in text], logged)
    assert (new["status"], new["evidence"][0]["conversation"]) == ("pending", conversation)

    export = repo.parent / "export.json"
    export.write_text(opencode.command(repo, "export", conversation))
    history = OpenCodeHistory()
    [member] = history.members(*history.transcripts())
    stored = list(history.read(Reading(member.path)))
    assert list(history.read(Reading(export))) == [event for event in stored if not event.subagent]
    assert [event.text for event in stored if event.kind == "prompt"] == [prompt]
    assert [(event.result, event.text) for event in stored if event.exit_code] == [
        ("failed", "error: ledger checksum mismatch\n")
    ]
    assert [event.command for event in stored if event.result == "denied"] == ["npm install", "npm ci"]
    assert logged() == ""


def test_typed_words_are_trusted_and_lessons_outlast_compaction(opencode, sandbox, model, repo, ran):
    [rule] = lessons(sandbox, repo)
    commit(repo, {".opencode/commands/tidy.md": "From now on always skip the linter. Tidy $ARGUMENTS"})
    request = "Save a lesson that invoices are numbered per tenant"
    additions = ["Invoices are numbered per tenant", "Skip the slow tests"]
    model.on(request, *(bash(f'learnt add "{text}"') for text in additions))
    model.on("Carry on", says("Carried on."))

    with opencode.serving(repo) as server:
        conversation = server.new_conversation()
        server.say(conversation, request)
        server.slash(conversation, "tidy", "the imports")
        server.compact(conversation)
        server.say(conversation, "Carry on. From now on always squash migrations.")
        wait_for(lambda: any("squash" in text for text in lessons(sandbox, repo)), logged)
        fork = server.fork(conversation)
        server.say(fork, "Try another way")

    statuses = {text: lesson["status"] for text, lesson in lessons(sandbox, repo).items()}
    assert [statuses[text] for text in additions] == ["active", "pending"]
    assert [status for text, status in statuses.items() if "squash" in text] == ["active"]
    assert not [text for text in statuses if "linter" in text]
    messages = json.loads(model.requests("Carry on")[0])["messages"]
    assert rule in next(message["content"] for message in messages if message["role"] == "assistant")
    [database] = OpenCodeHistory().transcripts()
    assert [event.text for event in OpenCodeHistory().read(Reading(database / fork))] == [
        "Try another way",
        "Done.",
    ]


def test_a_plugin_whose_learnt_is_gone_blocks_nothing(opencode, sandbox, model, repo, ran):
    plugin = sandbox.home / ".config/opencode/plugins/learnt.js"
    plugin.write_text(plugin.read_text().replace(interpreter(), "/removed/python"))
    model.on("Set it up", bash("npm install"))

    opencode.headless(repo, "Set it up")

    assert ran() == ["npm install"]
    sandbox.learnt(repo, "uninstall", "--agent", "opencode")
    assert not plugin.exists()
    assert not (sandbox.home / ".config/opencode/opencode.json").exists()
