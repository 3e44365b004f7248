from collections.abc import Iterator

import click

from learnt.app import browsing, curating, sharing
from learnt.base.errors import LearntError
from learnt.cli import render
from learnt.cli.common import has_terminal, here, in_editor, json_option, respond, warn, with_team
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory

_KEYS = "[a]ccept  [r]eject  [e]dit  [s]kip  [q]uit"
_VERDICTS = {"a": "accepted", "r": "rejected", "s": "skipped", "q": "quit"}


@click.command()
@json_option
def inbox(as_json: bool) -> None:
    """One key decides each. Without a terminal they are listed."""
    memory = with_team(here())
    lessons = browsing.listed(memory, "pending")
    if as_json or not lessons or not has_terminal():
        respond(as_json, {"lessons": lessons}, _listing(lessons) if lessons else ["The inbox is empty."])
        sharing.note_shown(memory, lessons)
        return
    for number, lesson in enumerate(lessons, 1):
        click.echo(render.bold(f"\n{number} of {len(lessons)}"))
        verdict = _review(memory, lesson)
        click.echo(verdict)
        if verdict == "quit":
            break


def _listing(lessons: list[Lesson]) -> Iterator[str]:
    for lesson in lessons:
        yield render.summary(lesson, render.plain(lesson.imported_from) if lesson.is_from_team else "")
        yield from render.guard_notes(lesson) if lesson.is_from_team else ()


def _review(memory: Memory, lesson: Lesson) -> str:
    _present(lesson)
    sharing.note_shown(memory, [lesson])
    while (key := click.getchar().lower()) not in _VERDICTS:
        if key == "e":
            click.echo()
            lesson = _edited(memory, lesson)
            _present(lesson)
    if key == "a":
        curating.accept(memory, [lesson])
    elif key == "r":
        curating.reject(memory, [lesson])
    return _VERDICTS[key]


def _edited(memory: Memory, lesson: Lesson) -> Lesson:
    """A failed edit does not end the review."""
    try:
        text = in_editor(lesson.text)
        return curating.edit(memory, lesson, {"text": text}) if text else lesson
    except LearntError as error:
        warn([str(error)])
        return lesson


def _present(lesson: Lesson) -> None:
    # Whatever would reach an agent is shown whole, since this is its review.
    lines = [render.summary(lesson), *render.guard_notes(lesson)]
    whole = render.plain(lesson.text, len(lesson.text))
    lines += [f"  In full: {whole}"] if whole != render.plain(lesson.text) else []
    lines += [f"  When: {render.plain(lesson.trigger, len(lesson.trigger))}"] if lesson.trigger else []
    lines += [f"  Instead: {render.plain(lesson.remedy, len(lesson.remedy))}"] if lesson.remedy else []
    click.echo("\n".join([*lines, *list(render.quotes(lesson))[-3:]]))
    click.echo(render.dim(_KEYS) + "  ", nl=False)
