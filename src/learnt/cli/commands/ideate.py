from collections.abc import Iterator

import click

from learnt.base.errors import LearntError
from learnt.cli import render
from learnt.cli.common import here, json_option, respond, warn
from learnt.cli.delivery import batch_for, max_cost_option
from learnt.shipping.ideation import ideating
from learnt.shipping.ideation.ideas import Idea, Ideation

_LONGEST = 2000


@click.command()
@click.argument("topic", metavar="TOPIC...", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    default=5,
    show_default=True,
    help="How many to show in full.",
)
@max_cost_option()
@json_option
def ideate(topic: tuple[str, ...], limit: int, max_cost: float | None, as_json: bool) -> None:
    """Agents read the repository from five angles, and another tries to kill each idea."""
    memory = here()
    result = ideating.ideate(memory, batch_for(memory, "ideate", max_cost), " ".join(topic), limit)
    warn([*memory.config.warnings, *map(render.plain, result.warnings)])
    respond(as_json, result, _lines(result))
    if result.error:
        raise LearntError(_plain(result.error))


def _lines(result: Ideation) -> Iterator[str]:
    for rank, idea in enumerate(result.ideas, 1):
        ratings = f"impact {idea.impact}, confidence {idea.confidence}, effort {idea.effort}"
        yield f"{rank}. {render.bold(_plain(idea.title))}  {render.dim(f'{idea.score} ({ratings})')}"
        yield from _details(idea)
    if not result.ideas and not result.error:
        yield "No idea survived." if result.rejected else "The agents had no ideas."
    for heading, ideas in (("Also survived", result.runners_up), ("Rejected", result.rejected)):
        if ideas:
            yield render.bold(heading)
            yield from (f"- {_plain(idea.title)}: {_plain(idea.reason)}" for idea in ideas)
    if result.unfiltered:
        yield render.bold("Unfiltered, in no order")
    for idea in result.unfiltered:
        yield f"- {_plain(idea.title)}"
        yield from _details(idea)
    if result.dollars:
        yield render.dim(f"It cost ${result.dollars:.2f}.")


def _details(idea: Idea) -> Iterator[str]:
    for label, words in (("", idea.summary), ("Why: ", idea.reason), ("Against: ", idea.objection)):
        if words:
            yield f"   {label}{_plain(words)}"
    yield f"   {render.dim(_plain(' · '.join([*idea.angles, *idea.files])))}\n"


def _plain(text: str) -> str:
    return render.plain(text, _LONGEST)
