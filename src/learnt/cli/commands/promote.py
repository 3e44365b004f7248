import click

from learnt.app import promoting
from learnt.cli import render
from learnt.cli.common import dry_run_option, here, json_option, respond

_NONE = "There is nothing to promote. To make a lesson global anyway: learnt promote ID --force"


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--force", is_flag=True, help="Promote ID even if it does not qualify.")
@dry_run_option
@json_option
def promote(name: str | None, force: bool, dry_run: bool, as_json: bool) -> None:
    """A lesson qualifies when it is active in two or more projects at a mean confidence of 0.8."""
    memory = here()
    lessons = promoting.promote(memory, memory.find(name) if name else None, force=force, dry_run=dry_run)
    lines = [render.summary(lesson, f"from {', '.join(lesson.promoted_from)}") for lesson in lessons]
    verdict = f"{'Would promote' if dry_run else 'Promoted'} {render.counted(len(lessons), 'lesson')}."
    respond(as_json, {"lessons": lessons}, [*lines, verdict if lessons else _NONE])
