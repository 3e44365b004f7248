"""The preview of an import, the question that follows it, and what `init` offers."""

import dataclasses
from collections.abc import Iterator

import click

from learnt.app import configuring, following, gathering, histories, importing, peer_stores
from learnt.app.gathering import Gathered
from learnt.app.importing import Choices, Imported
from learnt.base.errors import LearntError
from learnt.cli import render
from learnt.cli.common import warn
from learnt.lessons.memory import Memory

_MOST_PROBLEMS = 50
_LONGEST_LINE = 1000
_LONGEST_TEXT = 100
_QUESTION = "Make them [a]ctive, put them in the [i]nbox to review, or [q]uit?"


def preview(imported: Imported) -> Iterator[str]:
    yield from (f"From {render.plain(source, _LONGEST_LINE)}" for source in imported.sources)
    counts = {"NEW": imported.lessons_added, "UPDATE": imported.updated, "SKIP": imported.skipped}
    for verdict, count in counts.items():
        entries = [entry for entry in imported.preview if entry.verdict == verdict]
        if entries:
            yield render.bold(f"{verdict} ({count:,})")
            yield from map(_entry, entries)
            yield from [f"  and {count - len(entries):,} more"] if count > len(entries) else []
    if imported.history:
        yield render.bold(f"HISTORY ({sum(imported.history.values()):,})")
        yield f"  {', '.join(_history(imported))}"
    yield from (render.dim(render.plain(note, _LONGEST_LINE)) for note in imported.notes)


def outcome(imported: Imported, *, dry_run: bool) -> Iterator[str]:
    if not imported.records:
        yield "There is nothing to import. `learnt import PATH` reads a file or folder that you name."
        return
    counts = f"{imported.added:,} new, {imported.updated:,} updated, {imported.skipped:,} skipped"
    yield f"{render.counted(imported.records, 'record')}: {counts}."
    if dry_run:
        yield "Nothing was written."
    if imported.pending and not dry_run:
        waiting = render.counted(imported.pending, "lesson")
        yield f"{waiting} to review: `learnt inbox` or `learnt accept --all`."
    if imported.flagged:
        yield f"{imported.flagged:,} read like a prompt injection, and can only be accepted by name."


def problems(imported: Imported) -> Iterator[str]:
    yield from (render.plain(problem, _LONGEST_LINE) for problem in imported.problems[:_MOST_PROBLEMS])
    if len(imported.problems) > _MOST_PROBLEMS:
        yield f"{len(imported.problems) - _MOST_PROBLEMS:,} more; --json lists them all"


def ask_and_import(memory: Memory, gathered: Gathered, choices: Choices) -> None:
    """The preview shows the most that an answer can do."""
    trusting = dataclasses.replace(choices, trust=importing.may_trust(gathered))
    imported = importing.take_in(memory, gathered, trusting, dry_run=True)
    for line in preview(imported):
        click.echo(line)
    warn(problems(imported))
    if imported.lessons_added or imported.updated:
        answers = click.Choice(["a", "i", "q"], case_sensitive=False)
        answer = click.prompt(_QUESTION, type=answers, default="i", show_choices=False)
        if answer == "q":
            click.echo("Nothing was imported.")
            return
        imported = importing.take_in(memory, gathered, trusting if answer == "a" else choices)
    elif imported.history:
        if not click.confirm("Import this history?", default=True):
            click.echo("Nothing was imported.")
            return
        imported = importing.take_in(memory, gathered, trusting)
    click.echo("\n".join(outcome(imported, dry_run=False)))


@dataclasses.dataclass(frozen=True)
class Offer:
    """What `init` found to import."""

    gathered: Gathered
    count: int  # of the records that would change something
    found: list[str]  # the same in words, as "3 lessons"
    followable: list[str]  # tools that are in use here, unless they are followed already

    @classmethod
    def find(cls, memory: Memory) -> "Offer":
        gathered = gathering.from_everywhere(memory.project.root)
        planned = importing.take_in(memory, gathered, Choices(), dry_run=True)
        stores = [] if memory.settings.imports.follow else peer_stores.of_other_tools(memory.project.root)
        tools = [store.tool for store in stores] if gathered.records else []
        lessons = planned.lessons_added + planned.updated
        news = [render.counted(lessons, "lesson")] if lessons else []
        return cls(
            gathered, planned.added + planned.updated, news + _history(planned), list(dict.fromkeys(tools))
        )

    def lines(self) -> Iterator[str]:
        if self.found:
            yield f"\n{self._found()} To bring them in: learnt import"
        if self.followable:
            yield f"To keep picking up {self._news()}: learnt config set {following.SETTING} true"

    def ask(self, memory: Memory) -> None:
        if self.found and click.confirm(f"\n{self._found()} Look at them?", default=True):
            ask_and_import(memory, self.gathered, Choices())
        if self.followable and click.confirm(f"Keep picking up {self._news()}, for you to review?"):
            try:
                configuring.change(memory, following.SETTING, True, in_project=False, dry_run=False)
            except LearntError as error:
                warn([str(error)])

    def _found(self) -> str:
        sources = render.plain(", ".join(self.gathered.sources), _LONGEST_LINE)
        return f"Found {', '.join(self.found)} in {sources}."

    def _news(self) -> str:
        return f"what is new in {', '.join(self.followable)}"


def _history(imported: Imported) -> list[str]:
    return [render.counted(count, histories.KINDS[kind].noun) for kind, count in imported.history.items()]


def _entry(entry: importing.Entry) -> str:
    labels = [
        entry.key,
        "" if entry.confidence is None else f"{entry.confidence:.2f}",
        "global" if entry.scope == "global" else "",
        entry.remark,
    ]
    details = render.plain(", ".join(filter(None, labels)))
    return f"  {render.plain(entry.text, _LONGEST_TEXT)}  {render.dim(details)}"
