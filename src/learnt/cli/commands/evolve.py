from collections.abc import Iterator
from pathlib import Path

import click

from learnt.agents.protocol import Plan
from learnt.agents.skills import files
from learnt.app import evolving
from learnt.base.errors import UsageError
from learnt.cli import evolution, render
from learnt.cli.common import dry_run_option, here, json_option, respond, warn
from learnt.cli.options import Family
from learnt.evolution import promotion
from learnt.evolution.lifecycle import Lifecycle, Step

_STATUSES = {"archive": "archived", "delete": "deleted"}


@click.group(cls=Family)
@click.option("--generate", is_flag=True, help="Write what passes the quality gate.")
@evolution.yes_option
@dry_run_option
@json_option
@click.pass_context
def evolve(context: click.Context, generate: bool, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Without --generate it only proposes. A file that you wrote or edited is never changed."""
    if context.invoked_subcommand:
        return
    if yes and not generate:
        raise UsageError("--yes goes with --generate", "Try: learnt evolve --generate --yes.")
    memory = here()
    if generate and not dry_run:
        from learnt.app import upkeep  # slow to import

        evolving.require_leave_to_write(memory)
        upkeep.refresh_generated(memory)
    found = evolving.consider(memory, with_model=generate and not dry_run)
    if generate:
        data, lines = evolution.generate(memory, found, yes=yes, dry_run=dry_run, as_json=as_json)
    else:
        data, lines = evolution.propose(found, "`learnt evolve --generate`")
    promotable = promotion.candidates(memory)
    data["promotions"] = [
        {"lesson": each.best, "projects": list(each.versions), "confidence": each.confidence}
        for each in promotable
    ]
    if promotable:
        lines.append(render.bold("\nThese could hold in all your projects: `learnt promote`"))
        lines += [render.summary(each.best, f"in {len(each.versions)} projects") for each in promotable]
    respond(as_json, data, lines)


@evolve.command("list")
@json_option
def list_artifacts(as_json: bool) -> None:
    """List what was generated in this work tree."""
    lifecycle = evolving.lifecycle_of(here())
    steps = list(lifecycle.latest().values())
    lines = [line for step in steps for line in _listed(lifecycle, step)]
    data = [_as_data(lifecycle, step) for step in steps]
    respond(as_json, {"artifacts": data}, lines or ["Nothing was generated here."])


@evolve.command()
@click.argument("name")
@dry_run_option
@json_option
def archive(name: str, dry_run: bool, as_json: bool) -> None:
    """Remove its files until the next --generate."""
    _report(evolving.put_away(here(), name, "archive", dry_run=dry_run), dry_run, as_json)


@evolve.command()
@click.argument("name")
@dry_run_option
@json_option
def delete(name: str, dry_run: bool, as_json: bool) -> None:
    """Remove its files, and stop proposing these lessons."""
    _report(evolving.put_away(here(), name, "delete", dry_run=dry_run), dry_run, as_json)


@evolve.command()
@dry_run_option
@json_option
def undo(dry_run: bool, as_json: bool) -> None:
    """Take back the last change; repeat it to go further."""
    _report(evolving.undo(here(), dry_run=dry_run), dry_run, as_json)


def _report(plan: Plan, dry_run: bool, as_json: bool) -> None:
    respond(as_json, evolution.plan_data(plan), evolution.plan_lines(plan, dry_run))
    warn(plan.advice)


def _edited(lifecycle: Lifecycle, step: Step) -> list[Path]:
    return [path for path in lifecycle.paths(step) if not files.is_untouched(path)]


def _as_data(lifecycle: Lifecycle, step: Step) -> dict[str, object]:
    return {
        "name": step.artifact.name,
        "kind": step.artifact.kind,
        "status": _STATUSES.get(step.action, "active"),
        "lessons": step.artifact.lessons,
        "files": lifecycle.paths(step),
        "edited": _edited(lifecycle, step),
    }


def _listed(lifecycle: Lifecycle, step: Step) -> Iterator[str]:
    artifact, status = step.artifact, _STATUSES.get(step.action, "active")
    size = render.counted(len(artifact.lessons), "lesson")
    yield f"{render.bold(artifact.name)}  {artifact.kind} · {status} · {size}"
    edited = _edited(lifecycle, step)
    for path in lifecycle.paths(step):
        yield render.dim(
            f"  {path.relative_to(lifecycle.root)}{' (edited by you)' if path in edited else ''}"
        )
