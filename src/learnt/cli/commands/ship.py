import dataclasses
from collections.abc import Iterator
from pathlib import Path

import click

from learnt.base.errors import LearntError
from learnt.cli import render
from learnt.cli.common import dry_run_option, here, json_option, progress, respond, warn
from learnt.review import plans
from learnt.shipping.ship import alone
from learnt.shipping.ship import base as bases


@click.command()
@click.option("--base", "base_name", metavar="REF", help="The branch to ship to; by default the main one.")
@click.option("--title", default="", help="For a new pull request; by default the first commit's subject.")
@click.option("--plan", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Audit this plan.")
@dry_run_option
@json_option
def ship(base_name: str | None, title: str, plan: Path | None, dry_run: bool, as_json: bool) -> None:
    """It never forces a push or merges the pull request. The review uses your agent, and so costs money."""
    items = plans.in_file(plan) if plan else None
    if items == []:
        raise LearntError(f"{plan} has no list items", "Write each step as `- [ ] ...`.")
    memory = here()
    warn(memory.config.warnings)
    base = bases.find(memory.project.root, base_name)
    if dry_run:
        preview = alone.preview(memory.project.root, base, title)
        respond(as_json, dataclasses.asdict(preview) | {"dry_run": True}, _would(preview))
        return
    shipped, dossier = alone.ship(memory, base, title, items, progress)
    gates = {
        "health": dossier.health.score,
        "review": dossier.review.review.status,
        "qa": dossier.qa.status if dossier.qa else None,
    }
    data = dataclasses.asdict(shipped) | gates | {"base": base.ref, "flags": dossier.flags, "dry_run": False}
    lines = [
        *(f"Flagged: {flag}" for flag in dossier.flags),
        f"Health {gates['health']:g}/10, review {gates['review']}, QA {gates['qa'] or 'not run'}.",
        *shipped.notes,
        shipped.url,
    ]
    respond(as_json, data, [render.plain(line, 1000) for line in lines if line])


def _would(preview: alone.Preview) -> Iterator[str]:
    yield from (render.plain(f"Flagged: {flag}", 1000) for flag in preview.flags)
    if preview.is_behind:
        yield f"Would merge {preview.base} into {preview.branch}."
    commits = render.counted(len(preview.commits), "commit")
    yield f"Would run the guards, health and a review on {commits} against {preview.base}."
    if preview.remote:
        yield f"Would push {preview.branch} to {preview.remote}, and open or update: {preview.title}"
    else:
        yield f"There is no remote, so the work would stay on {preview.branch}."
