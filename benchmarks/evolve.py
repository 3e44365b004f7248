"""`learnt evolve`, as a whole process"""

import random

from benchmarks.corpus import words
from benchmarks.measuring import timed
from tests.support.driver import SCRIPTS, Learnt
from tests.support.workspace import workspace

SIZES = (1_000, 10_000)
_LARGEST_REPEATED = 10_000
LESSONS_PER_TOPIC = 5


def rows(size):
    chance = random.Random(size)
    topics = [words(chance, 4) for _ in range(size // LESSONS_PER_TOPIC)]
    for number in range(size):
        yield {"key": f"k{number}", "insight": f"{chance.choice(topics)}, then {words(chance, 16)}"}


def at(size):
    with workspace() as repo:
        Learnt(repo).import_rows(*rows(size))
        runs = 3 if size <= _LARGEST_REPEATED else 1
        yield "evolve", timed([SCRIPTS / "learnt", "evolve", "--json"], repo, runs, '"proposals":[{')


def measure(sizes=SIZES):
    for size in sizes:
        yield from (f"{size:>7,} lessons  {figures}" for _, figures in at(size))
