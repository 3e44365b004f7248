"""Commands and hooks beside ECC's: the median ratio to a bare Python start, the time and peak memory"""

import json
import random
import statistics
import subprocess
import sys
import uuid
from pathlib import Path

from benchmarks import ecc, measuring
from benchmarks.corpus import words
from benchmarks.hooks import SIZES, add_guards, events
from tests.support.claude import write_transcript
from tests.support.driver import SCRIPTS, Learnt, logged
from tests.support.events import ran, typed
from tests.support.workspace import workspace

RUNS = 9
SLOW_RUNS = 3
CONVERSATIONS = 20


def measure(sizes=SIZES):
    for size in sizes:
        chance = random.Random(size)
        texts = [words(chance, 30) for _ in range(size)]
        with workspace() as repo:
            fill(repo, chance, texts)
            rounds = [events(chance, texts) for _ in range(RUNS)]
            prompts, calls = (payloads(repo, rounds, name) for name in ("prompt", "before a command"))
            for name, figures in (*ours(repo, texts, prompts, calls), *theirs(repo, texts, calls)):
                yield f"{size:>7,} lessons  {name:<24}{figures}"


def fill(repo, chance, texts):
    learnt = Learnt(repo)
    learnt.import_rows(*({"key": f"k{n}", "insight": text} for n, text in enumerate(texts)))
    add_guards(repo, chance)
    for _ in range(CONVERSATIONS):
        write_transcript(repo, typed(f"Please look at {words(chance, 25)}."), ran("ls", words(chance, 9)))
    assert "k0" in learnt.told("UserPromptSubmit", prompt=texts[0])  # so that there are outcomes to collect
    assert learnt("learn")["conversations"] == CONVERSATIONS


def payloads(repo, rounds, name):
    return [json.dumps(each[name] | {"cwd": str(repo), "session_id": uuid.uuid4().hex}) for each in rounds]


def ours(repo, texts, prompts, calls):
    learnt, hook = SCRIPTS / "learnt", [SCRIPTS / "learnt-hook", "claude", "--answer"]
    yield "--help", timed([learnt, "--help"], repo, expected="Start here")
    yield "search", timed([learnt, "search", *texts[0].split()[:4]], repo, expected="k0 ")
    yield "status", timed([learnt, "status"], repo, expected="active")
    yield "learn, nothing new", timed([learnt, "learn"], repo, expected="no new conversations")
    yield "prompt hook", timed(hook, repo, prompts)
    yield "before-tool hook", timed(hook, repo, calls)
    assert not logged()  # a hook that fails is quick, and exits with 0


def theirs(repo, texts, calls):
    if not ecc.is_available():
        yield "ECC", "not measured: run .ci/install-tools"
        return
    ecc.set_up(texts)
    yield "ECC observe, script", timed(ecc.OBSERVE_SCRIPT, repo, calls[:SLOW_RUNS])
    yield "ECC observe, as plugin", timed(ecc.plugin_hook(), repo, calls[:SLOW_RUNS])
    assert ecc.observations() == 2 * SLOW_RUNS
    yield "ECC status", timed(ecc.STATUS, repo, [""] * SLOW_RUNS, expected=f"{len(texts)} total")


def timed(command, repo, inputs=("",) * RUNS, expected=""):
    """From a small process, since a child's peak memory starts at its parent's."""
    done = subprocess.run(
        [sys.executable, "-I", "-S", Path(measuring.__file__), *command],
        cwd=repo,
        input=json.dumps(inputs),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    ratio, runs = json.loads(done.stdout)
    assert all(expected in run["output"] for run in runs), runs[0]["output"][:500]
    milliseconds = statistics.median(run["seconds"] for run in runs) * 1000
    return f"{ratio:6.2f}x  {milliseconds:5.0f} ms  {max(run['megabytes'] for run in runs):4.0f} MB"


if __name__ == "__main__":  # python -m benchmarks.commands [SIZE...]
    for line in measure([int(size) for size in sys.argv[1:]] or SIZES):
        print(line, flush=True)
