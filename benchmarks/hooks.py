"""Hooks with 200 guards and as many timeline rows as lessons, as the median ratio to a bare Python start"""

import json
import random
import statistics
import uuid
from datetime import timedelta

from benchmarks.corpus import words
from benchmarks.measuring import beside_bare_start
from learnt.base.clock import now
from learnt.continuity.timeline import Timeline
from learnt.store import projects
from learnt.store.timeline import Entry
from tests.support.driver import SCRIPTS, Learnt
from tests.support.workspace import workspace

SIZES = (100, 10_000, 100_000)
GUARDS = 200
RUNS = 40


def events(chance, texts):
    """Half of the prompts are about a lesson."""
    known = " ".join(chance.choice(texts).split()[:6]) if chance.random() < 0.5 else ""
    shell = {"tool_name": "Bash", "tool_input": {"command": "cd web && git status --short"}}
    opening = {"tool_name": "Read", "tool_input": {"file_path": "web/app.js"}}
    return {
        "start": {"hook_event_name": "SessionStart", "source": "startup"},
        "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": f"{known} {words(chance, 8)}"},
        "before a command": {"hook_event_name": "PreToolUse", **shell},
        "before a read": {"hook_event_name": "PreToolUse", **opening},
        "after a failure": {"hook_event_name": "PostToolUseFailure", **shell, "error": words(chance, 60)},
    }


def add_guards(repo, chance):
    """Of every kind, many of them on git, and none that applies."""
    forms = [
        "Never run `git {}`",
        "Never run `{} deploy`",
        "Never edit {}.md",
        "No `{}.log` in src",
        "Run `make {}` before pushing",
    ]
    texts = {forms[number % len(forms)].format(f"{words(chance, 1)}{number}") for number in range(GUARDS)}
    Learnt(repo).import_rows(*({"insight": text, "source": "user-stated"} for text in texts))
    assert len(Learnt(repo)("guard", "list")["lessons"]) == GUARDS


def add_timeline(repo, rows):
    """Ten rows a minute up to now, on a hundred branches, and a checkpoint on this one."""
    entries = (
        Entry(
            v=1,
            ts=now() - timedelta(seconds=6 * (rows - row)),
            skill=("review", "ship", "qa")[row // 200 % 3],
            event=("started", "completed")[row % 2],
            branch=f"feat/{row // 2 % 100}" if row // 2 % 100 else "main",
        )
        for row in range(rows)
    )
    Timeline(projects.resolve(repo)).add_new(entries)
    Learnt(repo)("checkpoint", "save", "Cart totals")
    assert "Cart totals" in Learnt(repo).told("SessionStart")


def measure():
    for size in SIZES:
        chance = random.Random(size)
        texts = [words(chance, 30) for _ in range(size)]
        with workspace() as repo:
            Learnt(repo).import_rows(*({"key": f"k{n}", "insight": text} for n, text in enumerate(texts)))
            Learnt(repo).add("Keep prices in cents")
            add_guards(repo, chance)
            add_timeline(repo, size)
            rounds = [events(chance, texts) for _ in range(RUNS)]
            for name in rounds[0]:
                payloads = [
                    each[name] | {"cwd": str(repo), "session_id": uuid.uuid4().hex} for each in rounds
                ]
                yield f"{size:>7,} lessons  {name:<17}{time_hook(repo, payloads)}"


def time_hook(repo, payloads):
    ratio, runs = beside_bare_start(
        [SCRIPTS / "learnt-hook", "claude", "--answer"], repo, map(json.dumps, payloads)
    )
    return f"{ratio:.2f}x  {statistics.median(run.seconds for run in runs) * 1000:.0f} ms"
