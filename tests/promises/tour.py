"""One pass through the product, which shows its interface and leaves a store behind.

`python -m tests.promises.tour NAME` keeps both in a new folder of that name, for a release.
"""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import click
from mcp import Client

import learnt as package
from examples.history import CONVERSATIONS, FILES
from learnt.base import config
from learnt.mcp.server import server
from learnt.web.site import ACTIONS, PAGES
from tests.rig.github import MockGitHub
from tests.rig.model import ScriptedModel, answers
from tests.support import autoship, qa, reviews, swarm
from tests.support.claude import write_transcript
from tests.support.driver import Learnt, store
from tests.support.reference import commands
from tests.support.repositories import commit, git
from tests.support.workspace import workspace

REMOTE = "https://github.com/acme/app.git"
# What a later version must still give for a kept store. Confidence and status move with time.
KEPT = {
    "list --status all": ("lessons", "id key text type source scope files evidence guard outcomes"),
    "timeline --limit 100": ("activities", "skill kind branch started ended outcome"),
    "checkpoint list --all-branches": ("checkpoints", "name title branch summary decisions remaining"),
    "review show": ("set_aside", "id path line summary evidence"),
    "triage --history": ("entries", "id type pattern category confirmed"),
    "todo --all": ("todos", "id title status"),
    "autoship list": ("runs", "id phase state request branch"),
}
# Their keys are data.
_MAPPINGS = (
    "files",
    "domains",
    "domain",
    "outcomes",
    "details",
    "drafts",
    "counts",
    "by_bot",
    "by_skill",
    "by_branch",
)
_CACHES = ("*.lock", "index.db*", "*.bin", "catalogues", "cursors.json", "verdicts", "qa", "news")


def declared():
    """Commands, flags, settings, MCP tools, routes and names."""
    for context in commands():
        yield context.command_path
        for each in context.command.params:
            names = [*each.opts, *each.secondary_opts] if isinstance(each, click.Option) else []
            yield from (f"{context.command_path} {name}" for name in names)
            yield from (
                f"{context.command_path} {names[0]}={c}" for c in getattr(each.type, "choices", ()) if names
            )
    yield from (f"setting {key}" for key in config.DEFAULTS)
    for tool in asyncio.run(_tools()):
        yield from (f"mcp {tool.name} {argument}" for argument in tool.input_schema["properties"])
    yield from (f"GET /projects/ID/{path}" for path in PAGES)
    yield from (f"POST /projects/ID/{path}" for path in ACTIONS)
    yield from (f"learnt.{name}" for name in package.__all__)


def walk(repo, model, github):
    """Runs the commands that need no editing agent, and yields the fields of their JSON."""
    learnt, plan = Learnt(repo), repo.parent / "plan.md"
    fields = []

    def run(name, *arguments):
        answer = learnt(*name.split(), *arguments)
        fields.extend(f"json {name}: {path}" for path in _paths(answer))
        return answer

    git(repo, "remote", "add", "origin", REMOTE)
    commit(
        repo,
        FILES
        | {"TODOS.md": "- [ ] Add a logo\n", ".learnt/config.toml": '[health.commands]\ntest = "true"\n'},
    )
    for days_ago, steps in CONVERSATIONS.items():
        write_transcript(repo, *steps, days_ago=days_ago)
    autoship.script(model, critical=[reviews.finds(reviews.claim())])
    model.on(qa.CUE, qa.checks(qa.command_check(1, "ls", "cart.py")))
    model.on("Judge one review comment", answers(verdict="valid", why="It can be None."))
    run("learn")
    key, other = (run("add", text)["lesson"]["key"] for text in ("Never run `make deploy`", "金额用整数"))
    learnt.hook("PreToolUse", tool_name="Bash", tool_input={"command": "make deploy"})
    for name in ("show", "reject", "accept", "share"):
        run(name, key)
    run("edit", key, "--confidence", "0.9")
    run("guard set", key, "block")
    run("promote", other, "--force")
    run("forget", run("add", "A passing thought")["lesson"]["key"])
    run("export", "--output", repo.parent / "out.jsonl")
    run("import", repo.parent / "out.jsonl")
    git(repo, "switch", "--quiet", "--create", "feat/cart")
    pull = github.add_pull("feat/cart", head=commit(repo, {"cart.py": reviews.CART}))
    comment = pull.add_comment("`row` may be None, and a null check is missing.", path="cart.py", line=3)
    run("checkpoint save", "Cart", "--summary", "Half done", "--decision", "Cents", "--remaining", "VAT")
    run("timeline add", '{"skill": "deploy", "event": "completed", "duration_s": "42"}')
    run("review skip", run("review", "--no-triage")["findings"][0]["id"], "--defer")
    run("triage", "--choose", f"{comment['id']}=false-positive")
    run("todo approve", run("todo")["todos"][0]["id"])
    run("qa", "The cart is there")
    plan.write_text(swarm.plan(a="", b="After: a"))
    run("swarm", plan, "--dry-run")
    run("autoship start", autoship.REQUEST, "--base", _as_remote_base(repo))
    for name in ("search", "recall"):
        run(name, "install a package with pnpm")
    plain = "init install status list inbox why guard check replay evolve gaps prune projects config"
    for name in [
        *plain.split(),
        "health",
        "ceremony",
        "trust",
        "timeline",
        "checkpoint resume",
        "prs",
        "autoship status",
        "uninstall",
    ]:
        run(name, *(["--agent", "claude"] if name in ("init", "install") else []))
    return fields


def contents(learnt):
    return {
        command: [{name: row[name] for name in names.split()} for row in learnt(*command.split())[key]]
        for command, (key, names) in KEPT.items()
    }


def _as_remote_base(repo):
    """A second remote on disk, since nothing may be fetched from GitHub."""
    git(repo, "remote", "add", "disk", ".")
    return "disk/main"


async def _tools():
    async with Client(server) as client:
        return (await client.list_tools()).tools


def _paths(value, prefix=""):
    if isinstance(value, list):
        yield from (path for item in value for path in _paths(item, prefix))
    elif isinstance(value, dict):
        for name, item in value.items():
            yield prefix + name
            yield from () if name in _MAPPINGS else _paths(item, f"{prefix}{name}.")


def _keep(target):
    with (
        workspace() as repo,
        tempfile.TemporaryDirectory() as folder,
        closing(MockGitHub(Path(folder))) as github,
        closing(ScriptedModel(repo.parent / "model")) as model,
    ):
        os.environ.update(
            github.environment, LEARNT_MODEL_ENDPOINT=f"{model.url}/v1", LEARNT_MODEL_NAME="small"
        )
        os.environ.update(LEARNT_REVIEW_SECOND_AGENT="none")
        interface = sorted({*declared(), *walk(repo, model, github)})
        for name in ("global", "projects"):
            shutil.copytree(store() / name, target / "store" / name, ignore=shutil.ignore_patterns(*_CACHES))
        (target / "interface.txt").write_text("\n".join(interface) + "\n")
        (target / "contents.json").write_text(
            json.dumps(contents(Learnt(repo)), indent=1, ensure_ascii=False) + "\n"
        )
        for path in filter(Path.is_file, target.rglob("*")):
            path.write_bytes(path.read_bytes().replace(bytes(repo.parent), b"/example"))


if __name__ == "__main__":
    _keep(Path(__file__).with_name(sys.argv[1]))
