import click

from learnt.app import authority
from learnt.base.errors import LearntError, UsageError
from learnt.cli import autoship_report, render
from learnt.cli.common import dry_run_option, here, json_option, progress, respond
from learnt.cli.delivery import max_cost_option
from learnt.cli.options import Family
from learnt.shipping.autoship import controls, runs
from learnt.store.projects import Project
from learnt.store.runs import Run

_id_argument = click.argument("name", metavar="[ID]", default="")
_max_cost_option = max_cost_option("the run's own, else `autoship.max_cost`")


@click.group(cls=Family)
@json_option
@click.pass_context
def autoship(context: click.Context, as_json: bool) -> None:
    """It works in a worktree of its own, asks for one approval, and never merges or force-pushes."""
    if not context.invoked_subcommand:
        context.invoke(status, as_json=as_json)


@autoship.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--base", metavar="BRANCH", help="What to build on; by default the main branch.")
@max_cost_option("`autoship.max_cost`")
@dry_run_option
@json_option
def start(
    text: tuple[str, ...], base: str | None, max_cost: float | None, dry_run: bool, as_json: bool
) -> None:
    """Sharpen the request, research it and write a plan, which then waits for you."""
    project = here().project
    run = controls.drafted(project, " ".join(text), base, fetch=not dry_run)
    run.max_cost = max_cost
    if dry_run:
        respond(
            as_json, {"run": None}, [f"It would plan on a new branch from {run.base_branch}.", *run.warnings]
        )
    else:
        _conclude(project, controls.start(project, run, progress), as_json)


@autoship.command()
@_id_argument
@click.option("--feedback", metavar="TEXT", help="Have the plan revised instead.")
@click.option("--plan-digest", metavar="DIGEST", default="", help="Only if the plan still has this digest.")
@_max_cost_option
@dry_run_option
@json_option
def approve(
    *, name: str, feedback: str | None, plan_digest: str, max_cost: float | None, dry_run: bool, as_json: bool
) -> None:
    """Approve the plan: it is built, checked, reviewed, tried and shipped."""
    project = here().project
    run = runs.find(project, name)
    if feedback is not None and not feedback.strip():
        raise UsageError("--feedback is empty", "Say what should change.")
    if dry_run:
        controls.require_waiting(run)
        _show(project, run, as_json, f"It would {'be revised' if feedback else 'be approved and built'}.")
        return
    if feedback is None:
        authority.require_user_for_run("accept", run.id)
    run = controls.approve(
        project, run.id, progress, feedback=feedback or "", seen=plan_digest, max_cost=max_cost
    )
    _conclude(project, run, as_json)
    if run.state == "waiting" and run.message:
        raise LearntError(run.message)


@autoship.command()
@_id_argument
@_max_cost_option
@dry_run_option
@json_option
def resume(name: str, max_cost: float | None, dry_run: bool, as_json: bool) -> None:
    """Go on from the last completed phase."""
    project = here().project
    run = runs.find(project, name)
    if dry_run:
        would = f"It would go on with {run.phase}." if controls.can_resume(run) else "It would do nothing."
        _show(project, run, as_json, would)
    else:
        _conclude(project, controls.resume(project, run.id, progress, max_cost), as_json)


@autoship.command()
@_id_argument
@json_option
def status(name: str, as_json: bool) -> None:
    """Show where a run stands, and its plan while that waits."""
    project = here().project
    if name or runs.every(project):
        run = runs.find(project, name, to_change=False)
        _show(project, run, as_json, run.message)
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
    if dry_run:
        _show(
            project,
            run,
            as_json,
            "It would do nothing." if run.state in runs.ENDED else "It would be aborted.",
        )
        return
    authority.require_user_for_run("abort", run.id)
    run = controls.abort(project, run.id)
    _show(project, run, as_json, run.message)


@autoship.command("list")
@json_option
def list_runs(as_json: bool) -> None:
    """List this project's runs, the latest first."""
    project = here().project
    found = runs.every(project)[::-1]
    respond(
        as_json,
        {"runs": [autoship_report.data(project, run) for run in found]},
        list(map(autoship_report.row, found)) or ["There is no run yet."],
    )


def _conclude(project: Project, run: Run, as_json: bool) -> None:
    _show(project, run, as_json, "")
    if run.state == "failed":
        raise LearntError(render.plain(run.message, 1000))


def _show(project: Project, run: Run, as_json: bool, last_words: str) -> None:
    lines = [*autoship_report.lines(project, run), *filter(None, [render.plain(last_words, 1000)])]
    respond(as_json, {"run": autoship_report.data(project, run)}, lines)
