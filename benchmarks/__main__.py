"""`python -m benchmarks [NAME...]`: speed and memory, on generated data in a temporary home."""

import subprocess
import sys

from benchmarks import (
    autoship,
    ceremony,
    commands,
    dashboard,
    evolve,
    git,
    hooks,
    importing,
    learning,
    review,
    swarm,
)

BENCHMARKS = {
    "autoship": autoship,
    "ceremony": ceremony,
    "commands": commands,
    "dashboard": dashboard,
    "evolve": evolve,
    "git": git,
    "hooks": hooks,
    "importing": importing,
    "learning": learning,
    "review": review,
    "swarm": swarm,
}

names = sys.argv[1:] or list(BENCHMARKS)
if len(names) > 1:
    # A child's peak memory starts at its parent's, so each benchmark gets a fresh parent.
    for name in names:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
else:
    print(f"\n{BENCHMARKS[names[0]].__doc__}")
    for line in BENCHMARKS[names[0]].measure():
        print(f"  {line}", flush=True)
