from collections.abc import Iterator

import click

from learnt.app.doctor import examining
from learnt.cli import render
from learnt.cli.common import dry_run_option, here, json_option, respond

_SIGNS = {"ok": ("ok     ", "green"), "warning": ("warning", "yellow"), "problem": ("problem", "red")}


@click.command()
@click.option("--fix", is_flag=True, help="Repair stale hooks, indexes and permissions.")
@dry_run_option
@json_option
def doctor(fix: bool, dry_run: bool, as_json: bool) -> int:
    """Exits with 1 if there is a problem. Without --fix it changes nothing."""
    diagnosis = examining.examine(here(), fix=fix, dry_run=dry_run)
    is_well = all(check.level != "problem" for check in diagnosis.checks)
    checks = [
        {"name": each.name, "level": each.level, "detail": each.detail, "remedy": each.remedy}
        for each in diagnosis.checks
    ]
    stages = {name.replace(" ", "_"): moment for name, moment in diagnosis.stages.items()}
    data = {"ok": is_well, "checks": checks, "stages": stages, "repaired": diagnosis.repaired}
    respond(as_json, data, _lines(diagnosis, dry_run))
    return 0 if is_well else 1


def _lines(diagnosis: examining.Diagnosis, dry_run: bool) -> Iterator[str]:
    yield from (f"{'Would repair' if dry_run else 'Repaired'}: {name}" for name in diagnosis.repaired)
    for check in diagnosis.checks:
        sign, colour = _SIGNS[check.level]
        yield f"{click.style(sign, fg=colour)}  {check.name}: {render.plain(check.detail, 500)}"
        if check.remedy:
            yield render.dim(f"{'':9}{check.remedy}")
    yield render.bold("\nLast in this project")
    for stage, moment in diagnosis.stages.items():
        yield f"  {render.dim(stage.ljust(17))}{render.minute(moment) if moment else 'never'}"
