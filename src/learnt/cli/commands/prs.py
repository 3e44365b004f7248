from collections.abc import Iterator

import click

from learnt.cli.common import has_terminal, here, json_option, progress, respond, warn
from learnt.cli.render import bold, counted, dim, plain
from learnt.triage import pull_requests
from learnt.triage.pull_requests import Row, Survey


@click.command()
@click.option(
    "--limit",
    type=click.IntRange(1, 1000),
    metavar="N",
    default=30,
    show_default=True,
    help="How many, newest first.",
)
@json_option
def prs(limit: int, as_json: bool) -> None:
    """Nothing is checked out, posted or sent to a model."""
    memory = here()
    found = pull_requests.survey(memory, limit, progress if has_terminal() else lambda _: None)
    warn([*memory.config.warnings, *found.warnings])
    data = {
        "pull_requests": found.rows,
        "has_more": found.has_more,
        "skipped": found.skipped or None,
        "warnings": found.warnings,
    }
    respond(as_json, data, _lines(found))


def _lines(found: Survey) -> Iterator[str]:
    if found.skipped:
        yield f"Skipped: {found.skipped}"
    elif not found.rows:
        yield "No open pull requests."
    for listed, row in zip(found.listed, found.rows, strict=True):
        yield f"{bold(f'#{row.number}')} {plain(listed.pr.title.raw, 80)}  {dim(plain(row.author))}"
        yield "  " + " · ".join(filter(None, _facts(row)))
        yield f"  next: {bold(row.next_action.replace('-', ' '))}  {dim(plain(row.url))}"
    if found.has_more:
        yield f"These are the newest {len(found.rows)}; --limit shows more."


def _facts(row: Row) -> Iterator[str]:
    if row.scope:
        yield f"{row.scope} ({counted(row.lines or 0, 'line')}, {counted(row.changed_files or 0, 'file')})"
        yield ", ".join(row.classes)
        yield f"{row.level} review"
    if row.ci:
        yield "no CI" if row.ci == "none" else f"CI {row.ci}"
    if row.unanswered:
        yield counted(row.unanswered, "unanswered comment")
    if row.stale:
        yield f"idle for {row.idle_days} days"
    if row.overlaps:
        yield "overlaps " + ", ".join(f"#{each.number}" for each in row.overlaps)
    if row.error:
        yield f"not read in full: {plain(row.error)}"
