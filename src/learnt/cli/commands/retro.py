from collections.abc import Iterator

import click

from learnt.app.retro.sections import Retro, look_back
from learnt.base.clock import now, parse_since
from learnt.cli import render
from learnt.cli.common import here, json_option, respond, up_to_date

_LABEL_WIDTH = 15
_LONGEST_LABEL = 40
_LONGEST_TEXT = 160


@click.command()
@click.option(
    "--since", default="7d", show_default=True, metavar="WHEN", help='As 30d, "2 weeks ago" or a date.'
)
@json_option
def retro(since: str, as_json: bool) -> None:
    start = parse_since(since)
    if start > now():
        raise click.UsageError(f"--since {since} is in the future. Give an earlier time.")
    report = look_back(up_to_date(here()), start)
    respond(as_json, {"since": report.since, "until": report.until, **report.sections}, _lines(report))


def _lines(report: Retro) -> Iterator[str]:
    yield f"From {render.minute(report.since)} to {render.minute(report.until)}"
    for name, section in report.sections.items():
        if facts := list(section.facts()):
            yield "\n" + render.bold(name.replace("_", " ").capitalize())
        is_below_a_label = False
        for label, text in facts:
            is_below_a_label |= bool(label)
            shown = f"{render.plain(label, _LONGEST_LABEL)} ".ljust(_LABEL_WIDTH) if is_below_a_label else ""
            yield f"  {render.dim(shown)}{render.plain(text, _LONGEST_TEXT)}"
