from collections.abc import Iterator

import click
import msgspec

from learnt.app import authority
from learnt.base.clock import spoken
from learnt.base.errors import LearntError, UsageError
from learnt.cli import render
from learnt.cli.common import dry_run_option, here, json_option, progress, respond
from learnt.shipping.autoship import controls, runs
from learnt.shipping.autoship.phases import PHASES
from learnt.shipping.autoship.runs import RunFolder
from learnt.store.projects import Project
from learnt.store.runs import Run

_id_argument = click.argument("name", metavar="[ID]", default="")
_PROBLEMS_SHOWN = 5


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def autoship(context: click.Context, as_json: bool) -> None:
    """It works in a worktree of its own, asks for one approval, and never merges or force-pushes."""
    if not context.invoked_subcommand:
        context.invoke(status, as_json=as_json)


@autoship.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--base", metavar="BRANCH", help="What to build on; by default the main branch.")
@dry_run_option
@json_option
def start(text: tuple[str, ...], base: str | None, dry_run: bool, as_json: bool) -> None:
    """Sharpen the request, research it and write a plan, which then waits for you."""
    project = here().project
    run = controls.drafted(project, " ".join(text), base, fetch=not dry_run)
    if dry_run:
        respond(
            as_json, {"run": None}, [f"It would plan on a new branch from {run.base_branch}.", *run.notes]
        )
    else:
        _conclude(project, controls.start(project, run, progress), as_json)


@autoship.command()
@_id_argument
@click.option("--feedback", metavar="TEXT", help="Have the plan revised instead.")
@click.option("--digest", default="", help="Only if the plan still has this digest.")
@dry_run_option
@json_option
def approve(name: str, feedback: str | None, digest: str, dry_run: bool, as_json: bool) -> None:
    """Approve the plan: it is built, checked, reviewed, tried and shipped."""
    project = here().project
    run = runs.find(project, name)
    if feedback is not None and not feedback.strip():
        raise UsageError("--feedback is empty", "Say what should change.")
    if dry_run:
        _show(project, run, as_json)
        return
    if feedback is None:
        authority.require_user_for_run("accept", run.id)
    run = controls.approve(project, run.id, progress, feedback=feedback or "", seen=digest)
    _conclude(project, run, as_json)
    if run.state == "waiting" and run.message:
        raise LearntError(run.message)


@autoship.command()
@_id_argument
@dry_run_option
@json_option
def resume(name: str, dry_run: bool, as_json: bool) -> None:
    """Go on from the last completed phase."""
    project = here().project
    run = runs.find(project, name)
    if dry_run:
        _show(project, run, as_json)
    else:
        _conclude(project, controls.resume(project, run.id, progress), as_json)


@autoship.command()
@_id_argument
@json_option
def status(name: str, as_json: bool) -> None:
    """Show where a run stands, and its plan while that waits."""
    project = here().project
    if name or runs.every(project):
        _show(project, runs.find(project, name, to_change=False), as_json)
    else:
        respond(as_json, {"run": None}, ["There is no run yet. Start one with `learnt autoship start TEXT`."])


@autoship.command()
@_id_argument
@dry_run_option
@json_option
def abort(name: str, dry_run: bool, as_json: bool) -> None:
    """Stop a run for good. Its branch and worktree are kept."""
    project = here().project
    run = runs.find(project, name)
    if not dry_run:
        authority.require_user_for_run("abort", run.id)
        run = controls.abort(project, run.id)
    _show(project, run, as_json)


@autoship.command("list")
@json_option
def list_runs(as_json: bool) -> None:
    """List this project's runs, the latest first."""
    found = runs.every(here().project)[::-1]
    lines = [
        f"{run.id}  {render.day(run.created)}  {run.state:<8}{run.phase:<13}{render.plain(run.title)}"
        for run in found
    ]
    respond(as_json, {"runs": found}, lines or ["There is no run yet."])


def _conclude(project: Project, run: Run, as_json: bool) -> None:
    _show(project, run, as_json, with_message=False)
    if run.state == "failed":
        raise LearntError(render.plain(run.message, 1000))


def _show(project: Project, run: Run, as_json: bool, *, with_message: bool = True) -> None:
    folder = RunFolder(project, run.id)
    plan = folder.plan()
    extra = {
        "plan": plan.text,
        "plan_file": str(folder.plan_file),
        "digest": runs.digest_of(plan),
        "questions": plan.questions,
    }
    lines = [render.harmless(plan.text)] if run.state == "waiting" else []
    lines += [
        *_lines(run, folder),
        *([render.plain(run.message, 1000)] if with_message and run.message else []),
    ]
    respond(as_json, {"run": msgspec.structs.asdict(run) | extra}, lines)


def _lines(run: Run, folder: RunFolder) -> Iterator[str]:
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
    yield from (f"  {render.plain(note, 400)}" for note in run.notes)
    if run.state == "failed":
        yield from (f"  open: {render.plain(problem, 400)}" for problem in run.problems[:_PROBLEMS_SHOWN])
    if run.pull_request:
        yield run.pull_request
    if run.state == "waiting":
        yield f"The plan is in {folder.plan_file}, where you can edit it."
        yield f"Approve it with `learnt autoship approve {run.id}`, or have it revised with --feedback TEXT."
