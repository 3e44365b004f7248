"""What a phase works with, and how it ends."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from learnt.agents.headless.batch import Batch, OnProgress
from learnt.base.errors import LearntError
from learnt.lessons.memory import Memory
from learnt.shipping.autoship.runs import RunFolder
from learnt.store import layout
from learnt.store.runs import Return, Run
from learnt.workshop import committing

Result = Literal["passed", "returned", "changed", "waiting"]


class HandoverError(LearntError):
    """The run cannot go on by itself."""


@dataclass
class Context:
    run: Run
    folder: RunFolder
    memory: Memory  # of the worktree, under the base's settings
    batch: Batch
    dollars_left: float
    seconds_left: float
    on_progress: OnProgress

    @property
    def root(self) -> Path:
        return self.memory.project.root

    def warn(self, *sentences: str) -> None:
        for sentence in sentences:
            if sentence not in self.run.warnings:
                self.run.warnings.append(sentence)
                self.on_progress(sentence)

    def set_aside(self, *, is_routine: bool = False) -> None:
        """Take back what is uncommitted. A check's leftovers look like a user's edits, so all is kept."""
        patch = self.folder.path / f"set-aside-{time.time_ns()}.patch"
        committing.clear(self.root, keep_in=patch)
        if patch.exists():
            tell = self.on_progress if is_routine else self.warn
            tell(f"Uncommitted changes were set aside in {patch.name}, beside the plan.")

    def send_back(self, problems: list[str], gist: list[str]) -> Result:
        """`gist` names the problems without what varies from run to run, such as times."""
        run, digest = self.run, layout.digest("\n".join(sorted(gist)))
        run.problems = problems
        is_repeat = any(
            (each.phase, each.digest) == (run.phase, digest) and each.round > run.forgiven.rounds
            for each in run.returns
        )
        run.returns.append(Return(run.phase, run.spent.rounds, digest))
        if is_repeat:
            raise HandoverError(f"No progress: {run.phase} has found the same again")
        return "returned"
