"""From a bot's comment to a fix and its reply, through the real Claude Code and `gh`."""

import pytest

from tests.rig.model import answers, calls
from tests.support import reviews
from tests.support.repositories import commit, git

pytestmark = pytest.mark.real_agent

FIXED = "def greet(user):\n    return user.name if user else ''\n"


@pytest.mark.parametrize("fixer", ["triage", "review"])
def test_a_fix_is_announced_once_it_is_pushed(fixer, claude, sandbox, model, repo, github):
    sandbox.put_on_path("claude")
    github.connect(sandbox)
    sandbox.environment["LEARNT_HEALTH_COMMANDS_TEST"] = "python -c 'import app'"
    git(repo, "switch", "--quiet", "--create", "feat/greet")
    pull = github.add_pull(
        "feat/greet", head=commit(repo, {"app.py": "def greet(user):\n    return user.name\n"})
    )
    comment = pull.add_comment("`user` may be None, and a null check is missing.", line=2)
    model.on(
        "Judge one review comment", answers(verdict="valid", why="No user.", fix="Check it", mechanical=True)
    )
    app = str(repo / "app.py")
    edits = [calls("Read", file_path=app), calls("Write", file_path=app, content=FIXED)]
    model.on("Fix this review finding", *edits, answers(summary="Checked."))

    reviews.script(model)

    sandbox.learnt(repo, fixer, "--fix")
    assert sandbox.learnt(repo, "triage", "--reply")["comments"][0]["classification"] == "fixed"
    fix = commit(repo, {})
    assert "not pushed" in sandbox.learnt(repo, "triage", "--reply")["comments"][0]["note"]
    git(repo, "revert", "--no-edit", fix)
    assert sandbox.learnt(repo, "triage", "--dry-run")["comments"][0]["classification"] != "fixed"
    git(repo, "reset", "--quiet", "--hard", fix)
    pull.head, pull.threads[comment["id"]]["isOutdated"] = fix, True
    for _ in range(2):
        sandbox.learnt(repo, "triage", "--reply")

    [reply] = pull.replies()
    assert reply["body"].startswith(f"**Fixed** in [`{fix[:8]}`]")
    assert "```diff\n def greet(user):\n-    return user.name\n+    return user.name if" in reply["body"]
