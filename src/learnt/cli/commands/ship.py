from collections.abc import Iterator
from pathlib import Path

import click

from learnt.cli import render
from learnt.cli.common import dry_run_option, here, json_option, progress, respond, warn
from learnt.cli.delivery import items_to_audit, max_cost_option, plan_file
from learnt.shipping.ship import alone
from learnt.shipping.ship import base as bases
from learnt.shipping.ship.alone import Shipment


@click.command()
@click.option("--base", "base_name", metavar="BRANCH", help="What to ship to; by default the main branch.")
@click.option("--title", default="", help="For a new pull request; by default the first commit's subject.")
@click.option("--plan", type=plan_file, help="Audit this plan.")
@max_cost_option()
@dry_run_option
@json_option
def ship(
    *,
    base_name: str | None,
    title: str,
    plan: Path | None,
    max_cost: float | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """It never forces a push or merges the pull request. The review uses your agent, and so costs money."""
    items, memory = items_to_audit(plan), here()
    warn(memory.config.warnings)
    base = bases.find(memory.project.root, base_name)
    if dry_run:
        shipment = alone.preview(memory.project.root, base, title)
        lines = _would(shipment, base.ref)
    else:
        shipment = alone.ship(memory, base, alone.Options(title, items, max_cost), progress)
        lines = _did(shipment)
    flags = (f"Flagged: {flag}" for flag in shipment.flags)
    respond(as_json, shipment, [render.plain(line, 1000) for line in (*flags, *lines)])


def _did(shipment: Shipment) -> Iterator[str]:
    yield f"Health {shipment.health:g}/10, review {shipment.review}, QA {shipment.qa or 'not run'}."
    yield from shipment.warnings
    if shipment.pull_request:
        yield shipment.pull_request


def _would(shipment: Shipment, base: str) -> Iterator[str]:
    if shipment.behind:
        yield f"Would merge {base} into {shipment.branch}."
    commits = render.counted(len(shipment.commits), "commit")
    yield f"Would run the guards, health and a review on {commits} against {base}."
    if shipment.remote:
        yield f"Would push {shipment.branch} to {shipment.remote}, and open or update: {shipment.title}"
    else:
        yield f"There is no remote, so the work would stay on {shipment.branch}."
