"""Importing a generated gstack file, for `scale`."""

import json
import random
from datetime import UTC, datetime, timedelta

from benchmarks.measuring import timed
from tests.support.driver import SCRIPTS
from tests.support.workspace import workspace

VOCABULARY = 20_000
TYPES = ("pattern", "pitfall", "preference", "tool", "operational")
SOURCES = ("observed", "observed", "inferred", "user-stated")
OPENINGS = ("Check", "Always load", "Never rename", "The job reads", "Prefer", "Keep")


def rows(count):
    """Every row is a lesson of its own, which is the most work."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(3, 9))) for _ in range(VOCABULARY)]
    for number in range(count):
        said = [words[int(VOCABULARY * chance.random() ** 3)] for _ in range(chance.randint(8, 20))]
        yield {
            "skill": "review",
            "type": chance.choice(TYPES),
            "key": f"{said[0]}-{said[1]}-{number}",
            "insight": f"{chance.choice(OPENINGS)} {' '.join(said)}",
            "confidence": chance.randint(4, 10),
            "source": chance.choice(SOURCES),
            "files": [f"src/{name}.py" for name in said[: chance.randint(0, 2)]],
            "ts": (datetime.now(UTC) - timedelta(days=chance.randrange(90))).isoformat(),
        }


def at(size):
    with workspace() as repo:
        path = repo.parent / "learnings.jsonl"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows(size))
        for name, added in (("import", size), ("import again", 0)):
            yield name, timed([SCRIPTS / "learnt", "import", path, "--json"], repo, 1, f'"added":{added},')
