from collections.abc import Iterator
from datetime import datetime

import click

from learnt.app.retro.sections import Retro, look_back
from learnt.cli import render
from learnt.cli.common import here, json_option, respond, up_to_date
from learnt.cli.options import since_option

_LABEL_WIDTH = 15
_LONGEST_LABEL = 40
_LONGEST_TEXT = 160


@click.command()
@since_option("7d")
@json_option
def retro(since: datetime, as_json: bool) -> None:
    report = look_back(up_to_date(here()), since)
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
