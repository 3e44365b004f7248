"""Four independent workstreams by the real Claude Code, each of which waits 10 s for the scripted model"""

import os
import time
from contextlib import closing
from pathlib import Path

from tests.rig import sandbox as rig
from tests.rig.claude import ClaudeCode
from tests.rig.model import after
from tests.support import autoship, swarm
from tests.support.workspace import workspace


def measure():
    rig.PATIENCE = 300
    with workspace(autoship.PROJECT) as repo, closing(rig.Sandbox(Path(os.environ["HOME"]))) as sandbox:
        ClaudeCode(sandbox)
        sandbox.put_on_path("claude")
        sandbox.environment |= swarm.ALLOWED
        for at_once in (4, 1):
            names, plan = [f"{letter}{at_once}" for letter in "abcd"], repo.parent / "plan.md"
            plan.write_text(swarm.plan(**dict.fromkeys(names, "")))
            for name in names:
                first, last = swarm.runs(f"touch {name}")
                sandbox.model.on(swarm.building(name), after(10, first), last)
            started = time.monotonic()
            sandbox.learnt(repo, "swarm", plan, f"--parallel={at_once}")
            yield f"{at_once} at once  {time.monotonic() - started:.1f} s"
