from collections.abc import Iterable
from typing import Any

import click

from learnt.app import authority
from learnt.base.errors import UsageError
from learnt.cli import render, triage_choices, triage_report
from learnt.cli.common import (
    dry_run_option,
    has_terminal,
    here,
    json_option,
    respond,
    warn,
)
from learnt.cli.delivery import batch_for, max_cost_option
from learnt.continuity.timeline import Timeline
from learnt.forge.things import ForgeError
from learnt.lessons.memory import Memory
from learnt.safety.untrusted import Untrusted
from learnt.triage import gstack
from learnt.triage.history import History
from learnt.triage.triaging import Triage

_NOTHING: dict[str, object] = {
    "pull_request": None,
    "comments": [],
    "suppressed": 0,
    "dollars": 0,
    "warnings": [],
}


def _parse_choices(
    context: click.Context, parameter: click.Parameter, given: Iterable[str]
) -> dict[str, str]:
    choices = dict(each.partition("=")[::2] for each in given)
    if not all(choice and choice in triage_choices.KEYS.values() for choice in choices.values()):
        raise UsageError("--choose takes ID=fix, ID=defer or ID=false-positive")
    return choices


@click.command()
@click.argument("pull_request", metavar="[PR]", default="")
@click.option("--humans", is_flag=True, help="People's comments too.")
@click.option("--fix", is_flag=True, help="Apply mechanical fixes if the tests pass, and ask about the rest.")
@click.option(
    "--choose",
    "choices",
    multiple=True,
    metavar="ID=WHAT",
    callback=_parse_choices,
    help="fix, defer or false-positive.",
)
@click.option("--reply", is_flag=True, help="Post the replies.")
@click.option("--resolve", is_flag=True, help="Resolve the threads that are answered.")
@click.option("--suppressed", is_flag=True, help="List the suppressed comments too.")
@click.option("--fresh", is_flag=True, help="Classify again, although the code has not changed.")
@click.option("--history", is_flag=True, help="List what became of earlier comments.")
@click.option("--gstack", "as_gstack", is_flag=True, help="Print that history as greptile-history.md.")
@click.option("--remove", metavar="ENTRY", help="Take an entry out of the history.")
@max_cost_option()
@dry_run_option
@json_option
def triage(
    pull_request: str,
    humans: bool,
    suppressed: bool,
    fresh: bool,
    history: bool,
    as_gstack: bool,
    remove: str | None,
    max_cost: float | None,
    as_json: bool,
    **given: Any,
) -> None:
    """PR is a number, an address or a branch; by default this branch's. It posts only if you say so."""
    memory, wishes = here(), triage_choices.Wishes(**given)
    if history or as_gstack or remove is not None:
        if pull_request or wishes.fix or wishes.choices or wishes.reply or wishes.resolve:
            raise UsageError(
                "The history is not about one pull request", "Ask for it in a command of its own."
            )
        _history(memory, remove, as_gstack, wishes.dry_run, as_json)
        return
    authority.require_user_naming(
        "skip", [name for name, choice in wishes.choices.items() if choice != "fix"]
    )
    warn(memory.config.warnings)
    batch = batch_for(memory, "triage", max_cost)
    try:
        run = Triage(memory, batch, pull_request, humans=humans)
    except ForgeError as error:
        respond(as_json, _NOTHING | {"skipped": str(error)}, [f"Triage was skipped: {error}"])
        return
    with Timeline(memory.project).span("triage", branch=run.diff.branch):
        run.classify(fresh=fresh, keep=not wishes.dry_run)
        # An agent may have a terminal too, but its keys are not the user's.
        may_ask = has_terminal() and not as_json and not authority.agent_shell()
        triage_choices.choose(run, wishes, may_ask=may_ask)
        drafts = triage_choices.reply(run, wishes, may_ask=may_ask)
    texts = {draft.item.remark.id: draft.text for draft in drafts}
    data = {
        "pull_request": run.pull.url,
        "comments": [triage_report.data(item, texts.get(item.remark.id)) for item in run.items],
        "suppressed": sum(item.verdict.tag == "suppressed" for item in run.items),
        "dollars": batch.dollars,
        "warnings": run.warnings,
        "skipped": None,
    }
    lines = list(triage_report.lines(run.items, with_suppressed=suppressed))
    if authority.agent_shell() and run.items:
        lines = [Untrusted(click.unstyle("\n".join(lines)), "triage").enveloped()]
    lines += [triage_report.draft_text(draft) for draft in drafts] if wishes.dry_run or wishes.reply else []
    lines += (
        [f"Replies that wait: {len(drafts)}. Read them with --dry-run; post them with --reply."]
        if drafts
        else []
    )
    respond(as_json, data, lines)
    run.notebook.mark_shown(run.items)
    run.notebook.save()
    warn(render.plain(each, 600) for each in run.warnings)


def _history(memory: Memory, remove: str | None, as_gstack: bool, dry_run: bool, as_json: bool) -> None:
    history = History(memory.project)
    entries = history.own() if remove is None else [history.remove(remove, dry_run=dry_run)]
    verb = "" if remove is None else "Would remove " if dry_run else "Removed "
    lines = [verb + triage_report.entry_line(entry) for entry in entries] or ["The history is empty."]
    data = {"entries": list(map(triage_report.entry_data, entries))}
    respond(as_json, data, gstack.lines(entries) if as_gstack else lines)
