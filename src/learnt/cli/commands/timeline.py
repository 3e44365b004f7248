from collections.abc import Iterator
from datetime import datetime, timedelta

import click
import msgspec

from learnt.base import worktree
from learnt.base.clock import now, spoken
from learnt.base.errors import LearntError
from learnt.cli import render
from learnt.cli.common import dry_run_option, here, json_option, respond
from learnt.cli.options import Family, since_option, text_or_stdin
from learnt.continuity.activities import Activity
from learnt.continuity.timeline import Timeline
from learnt.store.timeline import entry_from

_EXAMPLE = 'Give one object, such as {"skill": "review", "event": "completed"}.'
# A later row would count as the latest until its time came. A day allows for a time without its zone.
_FURTHEST_AHEAD = timedelta(days=1)


@click.group(cls=Family)
@since_option()
@click.option("--branch", metavar="NAME", help="Only this branch.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", default=20, show_default=True, help="The latest so many."
)
@json_option
@click.pass_context
def timeline(
    context: click.Context, since: datetime | None, branch: str | None, limit: int, as_json: bool
) -> None:
    """Conversations, skills, reviews, health runs and autoship phases log themselves."""
    if context.invoked_subcommand:
        return
    activities = Timeline(here().project).activities(since, branch, limit)
    nothing = (
        "Nothing fits." if since or branch else "Nothing yet. It fills as you work, after `learnt init`."
    )
    respond(as_json, {"activities": activities}, _table(activities) if activities else [nothing])


@timeline.command()
@click.argument("row")
@dry_run_option
@json_option
def add(row: str, dry_run: bool, as_json: bool) -> None:
    """Log one JSON row, as gstack writes them; - reads it from stdin.

    It needs `skill` and `event`. `ts` defaults to now, and `branch` to the current one.
    """
    project = here().project
    try:
        fields = msgspec.json.decode(text_or_stdin(row).removeprefix("\ufeff"), type=dict)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise LearntError(f"The row is not a JSON object ({error})", _EXAMPLE) from error
    usual = {
        "ts": fields.get("timestamp") or now().isoformat(),
        "branch": worktree.line_of_work(str(project.root)),
    }
    entry = entry_from(usual | {name: value for name, value in fields.items() if name not in usual or value})
    if entry is None or not fields.get("event"):
        raise LearntError("The row lacks `skill` or `event`, or its `ts` is not a time", _EXAMPLE)
    if entry.ts > now() + _FURTHEST_AHEAD:
        raise LearntError(
            "The row's `ts` is in the future", "Give the time when it happened, or leave it out."
        )
    added = len(Timeline(project).unknown([entry])) if dry_run else Timeline(project).add_new([entry])
    logged = "Would log it." if dry_run else "Logged."
    respond(as_json, {"added": added}, [logged if added else "That row is already there."])


def _table(activities: list[Activity]) -> Iterator[str]:
    rows = [
        (
            render.minute(each.latest),
            render.plain(each.skill, 30),
            render.plain(each.outcome or ("done" if each.ended else "started"), 20),
            "" if each.seconds is None else spoken(each.seconds),
            render.plain(each.branch, 60),
        )
        for each in activities
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
