"""An autoship run, as JSON and as lines for a terminal."""

from collections.abc import Iterator

import click

from learnt.base.clock import spoken
from learnt.cli import render
from learnt.shipping.autoship.phases import PHASES
from learnt.shipping.autoship.runs import RunFolder, digest_of
from learnt.store.projects import Project
from learnt.store.runs import Run

_PROBLEMS_SHOWN = 5


def data(project: Project, run: Run) -> dict[str, object]:
    folder = RunFolder(project, run.id)
    plan = folder.plan()
    return {
        "id": run.id,
        "title": run.title,
        "request": run.request,
        "state": run.state,
        "phase": run.phase,
        "message": run.message,
        "created": run.created,
        "updated": run.ts,
        "branch": run.branch,
        "commit": run.head,
        "base_branch": run.base_branch,
        "base": run.base,
        "worktree": run.worktree,
        "pull_request": run.pull_request or None,
        "plan": plan.text,
        "plan_file": folder.plan_file,
        "plan_digest": digest_of(plan),
        "questions": plan.questions,
        "rounds": run.spent.rounds,
        "seconds": run.spent.seconds,
        "dollars": run.spent.dollars,
        "problems": run.problems,
        "flags": run.flags,
        "warnings": run.warnings,
    }


def row(run: Run) -> str:
    return f"{run.id}  {render.day(run.created)}  {run.state:<8}{run.phase:<13}{render.plain(run.title)}"


def lines(project: Project, run: Run) -> Iterator[str]:
    folder = RunFolder(project, run.id)
    if run.state == "waiting":
        yield render.harmless(folder.plan().text)
    yield render.bold(f"Run {run.id}, {run.state}: {render.plain(run.title)}")
    is_done = run.state == "done"
    yield "  " + " › ".join(
        f"[{name}]" if name == run.phase and not is_done else render.dim(name) for name in PHASES
    )
    spent = [
        render.counted(run.spent.rounds, "round"),
        spoken(run.spent.seconds),
        f"${run.spent.dollars:.2f}",
    ]
    yield f"  {render.plain(run.branch)} · {' · '.join(spent)}"
    yield from (click.style(f"  flagged: {render.plain(flag)}", fg="yellow") for flag in run.flags)
    yield from (f"  {render.plain(warning, 400)}" for warning in run.warnings)
    if run.state == "failed":
        yield from (f"  open: {render.plain(problem, 400)}" for problem in run.problems[:_PROBLEMS_SHOWN])
    if run.pull_request:
        yield run.pull_request
    if run.state == "waiting":
        yield f"The plan is in {folder.plan_file}, where you can edit it."
        yield f"Approve it with `learnt autoship approve {run.id}`, or have it revised with --feedback TEXT."
