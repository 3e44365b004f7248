"""A review by the real Claude Code, with every specialist, each of which waits 5 s for the scripted model"""

import os
import time
from contextlib import closing
from pathlib import Path

from tests.rig import sandbox as rig
from tests.rig.claude import ClaudeCode
from tests.rig.model import after
from tests.support.repositories import commit, git
from tests.support.reviews import CART, finds, script
from tests.support.workspace import workspace


def measure():
    rig.PATIENCE = 300
    with workspace() as repo, closing(rig.Sandbox(Path(os.environ["HOME"]))) as sandbox:
        git(repo, "switch", "--quiet", "--create", "feat/cart")
        commit(repo, {"cart.py": CART})
        ClaudeCode(sandbox)
        sandbox.put_on_path("claude")
        script(sandbox.model, after(5, finds()))
        for label, at_once in (("in parallel", 16), ("one at a time", 1)):
            sandbox.environment["LEARNT_MODEL_PARALLEL"] = str(at_once)
            started = time.monotonic()
            review = sandbox.learnt(repo, "review", "--all-specialists", "--fresh")
            reviewers = sum(each["state"] == "done" for each in review["passes"])
            yield f"{reviewers} reviewers {label:<14}{time.monotonic() - started:.1f} s"
