import gc
from typing import get_args

import click

from learnt.app import gathering, importing
from learnt.cli import imported as shown
from learnt.cli.common import dry_run_option, has_terminal, here, json_option, respond, warn
from learnt.cli.options import Number
from learnt.cli.public import fields_of
from learnt.store.records import Scope

# A large file becomes very many objects and no cycles, which the collector would search again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@click.command("import")
@click.argument("source", metavar="[PATH|URL]", required=False)
@click.option("--trust", is_flag=True, help="Make the lessons active without review.")
@click.option(
    "--yes",
    "--force",
    "yes",
    is_flag=True,
    help="Do not ask. Without --trust, the lessons wait in the inbox.",
)
@click.option("--min-confidence", type=Number(0, 1), default=0.0, help="Skip records below this confidence.")
@click.option("--scope", type=click.Choice(get_args(Scope)), help="Put every lesson in this scope.")
@dry_run_option
@json_option
def import_lessons(
    source: str | None,
    trust: bool,
    yes: bool,
    min_confidence: float,
    scope: Scope | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Give a file, a folder or an address; without one, other tools' stores for this project are found.

    The lessons wait in the inbox unless you give --trust or confirm them at the preview.
    """
    if source == "":
        raise click.UsageError("The path is empty. Leave it out to look for other tools' stores.")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    memory = here()
    root = memory.project.root
    gathered = gathering.from_source(root, source) if source else gathering.from_everywhere(root)
    choices = importing.Choices(trust, min_confidence, scope)
    if has_terminal() and not (trust or yes or dry_run or as_json):
        shown.ask_and_import(memory, gathered, choices)
        return
    imported = importing.take_in(memory, gathered, choices, dry_run=dry_run)
    data = fields_of(imported)
    data["warnings"] = data.pop("problems")
    respond(as_json, data, [*shown.preview(imported), *shown.outcome(imported, dry_run=dry_run)])
    warn(shown.problems(imported))
