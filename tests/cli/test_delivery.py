"""What the delivery commands have in common, and what they refuse before any work."""

import shutil

import pytest

from tests.support import swarm
from tests.support.driver import stored_bytes
from tests.support.repositories import git

PAID = [
    *(
        "autoship start x",
        "autoship approve",
        "autoship resume",
        "ship",
        "qa x",
        "swarm",
        "design sync a.png",
    ),
    *("ideate x", "todo resolve", "review", "review fix abcd", "triage"),
]


@pytest.fixture
def plan(home):
    (home / "plan.md").write_text(swarm.plan(a=""))
    return home / "plan.md"


@pytest.mark.parametrize("command", PAID)
def test_whatever_pays_for_a_model_takes_a_cap_that_is_a_number(learnt, command):
    done = learnt.run(*command.split(), "--max-cost", "nan")

    assert (done.code, "'--max-cost': 'nan' is not a finite" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("qa it adds up", 2, "in quotes"),
        ("record --output demo.mp4", 2, "takes a folder"),
        ("design diff a.png b.png --overlay marked.jpg", 2, "ends in .png"),
        ("review --json --format sarif", 2, "contradicts"),
        ("review skip abcd --defer --undo", 2, "contradict each other"),
        ("triage --history --reply", 2, "command of its own"),
        ("review fix abcd", 1, "There is no finding 'abcd'"),
        ("todo approve a", 1, "at least 4"),
        ("triage --remove abcd", 1, "There is no entry 'abcd'"),
    ],
)
def test_a_slip_is_named(learnt, command, code, words):
    done = learnt.run(*command.split())

    assert (done.code, words in done.err) == (code, True), done.err


def test_without_an_agent_nothing_is_begun(learnt, repo, plan, tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))

    for command in (("swarm", plan), ("ideate", "speed")):
        done = learnt.run(*command)
        assert (done.code, done.out, done.err.count("\n")) == (1, "", 1)
        assert "No agent is installed" in done.err
    assert git(repo, "branch", "--format=%(refname:short)") == "main"


def test_an_endpoint_is_not_paid_to_edit(learnt, plan, monkeypatch):
    monkeypatch.setenv("LEARNT_MODEL_ENDPOINT", "http://127.0.0.1:1/v1")

    assert "cannot edit files" in learnt.run("swarm", plan).err


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("todo approve {todo}", "approved"),
        ("todo defer {todo}", "deferred"),
        ("todo drop {todo}", "dropped"),
        ("trust report --class docs", "Would record"),
        ("qa totals", "would check: totals"),
    ],
)
def test_a_dry_run_stores_nothing(learnt, repo, command, shown):
    (repo / "TODOS.md").write_text("- [ ] Add a logo\n")
    [todo], before = learnt("todo")["todos"], stored_bytes()

    done = learnt.run(*command.format(todo=todo["id"]).split(), "--dry-run")

    assert (done.code, shown in done.out, stored_bytes()) == (0, True, before)
