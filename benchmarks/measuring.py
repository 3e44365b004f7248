"""Times whole processes, as a user or an agent waits for them."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import asdict, dataclass

BARE_START = [sys.executable, "-I", "-S", "-c", "pass"]


@dataclass
class Run:
    seconds: float
    megabytes: float  # peak resident memory
    output: str


def run(command, cwd, stdin=""):
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{command} failed")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output)


def beside_bare_start(command, cwd, inputs):
    """The median ratio to a bare Python start taken just before, and the runs."""
    pairs = [(run(BARE_START, cwd), run(command, cwd, stdin)) for stdin in inputs]
    return statistics.median(ours.seconds / bare.seconds for bare, ours in pairs), [ours for _, ours in pairs]


if __name__ == "__main__":  # the command as arguments, and a JSON list of its inputs on stdin
    ratio, runs = beside_bare_start(sys.argv[1:], None, json.load(sys.stdin))
    print(json.dumps([ratio, [asdict(each) for each in runs]]))
