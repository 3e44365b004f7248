"""A project's runs on disk: each has a journal, a lock, a plan and its evidence."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from learnt.base.clock import now
from learnt.base.errors import LearntError
from learnt.base.files import read_text
from learnt.store import layout
from learnt.store.journal import BusyError, Journal, locked
from learnt.store.projects import Project
from learnt.store.runs import Run
from learnt.workshop import plan as plans
from learnt.workshop.plan import Plan

ENDED = ("done", "aborted")
_PATIENCE = 1  # second; `status` holds the lock for a moment to see whether anyone else does


class RunFolder:
    def __init__(self, project: Project, run_id: str) -> None:
        self.path = project.folder / layout.RUNS / run_id
        self.plan_file = self.path / "plan.md"
        self.abort_request = self.path / "abort"
        self._journal = Journal(self.path / "journal.jsonl", Run)

    def read(self) -> Run | None:
        return self._journal.last()

    def save(self, run: Run) -> None:
        run.ts = now()
        self._journal.append([run])

    def plan(self) -> Plan:
        return plans.parse(read_text(self.plan_file) if self.plan_file.exists() else "")

    @contextmanager
    def held(self, patience: float = _PATIENCE) -> Iterator[Run]:
        """The run, for this process alone."""
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.path, "run", timeout=patience))
            except BusyError:
                raise BusyError(
                    f"Run {self.path.name} is going on in another process", "See `learnt autoship status`."
                ) from None
            if (run := self.read()) is None:
                raise LearntError(
                    f"The journal in {self.path} cannot be read", "It may be from a newer learnt."
                )
            yield run

    def observed(self) -> Run | None:
        """A run whose process was killed could not say so itself."""
        run = self.read()
        if run is None or run.state != "running":
            return run
        try:
            with self.held(patience=0) as run:
                if run.state == "running":
                    run.state, run.message = (
                        "failed",
                        f"It was interrupted. Go on with `learnt autoship resume {run.id}`.",
                    )
        except BusyError:
            pass
        return run


def digest_of(plan: Plan) -> str:
    return layout.digest(plan.text)


def every(project: Project) -> list[Run]:
    """Oldest first."""
    names = (path.name for path in (project.folder / layout.RUNS).glob("*"))
    return sorted(
        filter(None, (RunFolder(project, name).observed() for name in names)), key=lambda run: run.created
    )


def find(project: Project, name: str, *, to_change: bool = True) -> Run:
    """By the start of its id; else the one that has not ended, or the latest."""
    runs = every(project)
    found = (
        [run for run in runs if run.id.startswith(name)]
        if name
        else [run for run in runs if run.state not in ENDED]
    )
    found = found or ([] if name else runs[-1:])
    if not found:
        problem = f"There is no run {name!r}" if name else "This project has no run"
        raise LearntError(
            problem, "See `learnt autoship list`, or start one with `learnt autoship start TEXT`."
        )
    if len(found) > 1 and (name or to_change):
        raise LearntError(f"That could be any of the runs {', '.join(run.id for run in found)}", "Name one.")
    return found[-1]


def worktree_for(project: Project, run_id: str) -> Path:
    return project.home / layout.WORKTREES / project.id / run_id
