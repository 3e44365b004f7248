"""Learning from Claude Code transcripts"""

import json
import random
from pathlib import Path

from benchmarks.corpus import words
from benchmarks.measuring import run
from tests.support.claude import write_transcript
from tests.support.driver import SCRIPTS
from tests.support.events import edited, failed, ran, replied, typed
from tests.support.workspace import workspace

MEGABYTES = (100, 300, 1000)
TURNS = 12


def turn(chance):
    """About 60 kB, mostly files read and command output, with one failure in eight commands."""

    def lines(count):
        return "\n".join(words(chance, 9) for _ in range(count))

    name = words(chance, 1)
    rule = f" Always use {words(chance, 1)} instead of {name}." if chance.random() < 0.02 else ""
    yield typed(f"Please look at {words(chance, 25)}.{rule}")
    for _ in range(4):
        yield replied(words(chance, 40))
        yield {
            "kind": "tool",
            "tool": "read",
            "paths": (f"src/{name}.py",),
            "result": "ok",
            "text": lines(130),
        }
        yield ran(f"grep -rn {words(chance, 1)} src | head -30", lines(20))
        yield edited(f"src/{name}.py", lines(12))
    yield failed(f"pytest tests/test_{name}.py", f"{lines(80)}\nAssertionError: {name}")
    yield edited(f"src/{name}.py", lines(4))
    yield from (ran(command, lines(6)) for command in ("pytest", "ruff check .", f"git commit -am {name}"))


def write_conversation(repo, chance):
    return write_transcript(repo, *(step for _ in range(TURNS) for step in turn(chance)))


def measure(sizes=MEGABYTES):
    for megabytes in sizes:
        yield from measure_at(megabytes)


def measure_at(megabytes):
    chance = random.Random(0)
    with workspace() as repo:
        size = 0
        while size < megabytes * 1e6:
            size += write_conversation(repo, chance).stat().st_size
        first, again = (run([SCRIPTS / "learnt", "learn", "--json"], Path(repo)) for _ in range(2))
        report = json.loads(first.output)
        yield f"{size / 1e6:.0f} MB in {report['conversations']} conversations"
        yield f"first run  {size / 1e6 / first.seconds:.1f} MB/s  peak {first.megabytes:.0f} MB"
        yield f"with nothing new  {again.seconds:.2f} s"
