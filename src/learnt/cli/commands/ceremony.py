from collections.abc import Iterator

import click

from learnt.cli.common import here, json_option, respond, warn
from learnt.cli.render import bold, counted, dim, plain
from learnt.review import diff
from learnt.review.ceremony.deciding import Ceremony, decide

_STEPS = {
    "fast": "critical and adversarial passes",
    "standard": "critical and adversarial passes, second model, coverage and plan audits",
    "full": "specialists, critical and adversarial passes, second model, coverage and plan audits",
}


@click.command()
@click.option("--base", metavar="REF", help="What to compare with; by default the main branch.")
@json_option
def ceremony(base: str | None, as_json: bool) -> None:
    """Classify everything since the merge base, committed or not. No model is called."""
    memory = here()
    warn(memory.config.warnings)
    change = diff.read(memory.project.root, base)
    decided = decide(memory, change)
    respond(as_json, decided, _ceremony_lines(decided, plain(change.base_name)))


def _ceremony_lines(decided: Ceremony, base: str) -> Iterator[str]:
    if not decided.classes:
        yield f"Nothing has changed since {base}."
        return
    yield f"{bold(decided.level)} review: {_STEPS[decided.level]}"
    yield from (f"  - {plain(reason, 300)}" for reason in decided.reasons)
    size = f"{counted(decided.lines, 'line')} in {counted(decided.changed_files, 'file')}"
    yield f"{decided.scope} change since {base}: {size}"
    yield from (f"  {name:<11}{counted(lines, 'line')}" for name, lines in decided.lines_by_class.items())
    if decided.uncounted:
        yield dim(f"  not counted (lock or generated): {plain(', '.join(decided.uncounted), 200)}")
