from pathlib import Path

import click

from learnt.app.onboarding import guide as guiding
from learnt.app.onboarding.saving import save
from learnt.cli.common import dry_run_option, here, json_option, respond, warn
from learnt.cli.public import fields_of


@click.command()
@click.option(
    "--output", "-o", metavar="FILE", type=click.Path(path_type=Path), help="Write it to this file."
)
@dry_run_option
@json_option
def onboard(output: Path | None, dry_run: bool, as_json: bool) -> None:
    """From the code, the history and this project's lessons. None of the project's commands is run."""
    guide = guiding.gather(here())
    page = guiding.render(guide)
    output = None if output == Path("-") else output
    files = [output.absolute()] if output and save(output, page, dry_run=dry_run) else []
    parts = fields_of(guide)
    data = {"guide": parts, "markdown": page, "files": files, "warnings": parts.pop("warnings")}
    if output or as_json:
        written = f"{'Would write' if dry_run else 'Wrote'} {output}"
        respond(as_json, data, [written if files else f"{output} is up to date."])
    else:
        click.echo(page.encode(), nl=False)  # UTF-8, whatever the locale
    warn(guide.warnings)
