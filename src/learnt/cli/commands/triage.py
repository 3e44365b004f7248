from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import click

from learnt.app import authority
from learnt.base.errors import UsageError
from learnt.cli import render, triage_report
from learnt.cli.common import (
    dry_run_option,
    has_terminal,
    here,
    json_option,
    key_among,
    progress,
    respond,
    warn,
)
from learnt.cli.delivery import batch_for, max_cost_option
from learnt.continuity.timeline import Timeline
from learnt.forge.things import ForgeError
from learnt.lessons.memory import Memory
from learnt.safety.untrusted import Untrusted
from learnt.triage import gstack, posting
from learnt.triage.history import History
from learnt.triage.triaging import Triage

_KEYS = {"f": "fix", "d": "defer", "n": "false-positive", "l": ""}
_NOTHING: dict[str, object] = {
    "pull_request": None,
    "comments": [],
    "suppressed": 0,
    "dollars": 0,
    "warnings": [],
}


@dataclass(frozen=True)
class _Wishes:
    fix: bool
    choices: dict[str, str]
    reply: bool
    resolve: bool
    dry_run: bool


def _parse_choices(
    context: click.Context, parameter: click.Parameter, given: Iterable[str]
) -> dict[str, str]:
    choices = dict(each.partition("=")[::2] for each in given)
    if not all(choice and choice in _KEYS.values() for choice in choices.values()):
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
@click.option("--reply", is_flag=True, help="Post the replies without asking.")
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
    memory, wishes = here(), _Wishes(**given)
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
        drafts = _act(run, wishes, may_ask=has_terminal() and not as_json and not authority.agent_shell())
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
    lines += [_shown(draft) for draft in drafts] if wishes.dry_run else []
    lines += (
        [f"Replies that wait: {len(drafts)}. Read them with --dry-run; post them with --reply."]
        if drafts
        else []
    )
    respond(as_json, data, lines)
    warn(render.plain(each, 600) for each in run.warnings)


def _act(run: Triage, wishes: _Wishes, *, may_ask: bool) -> list[posting.Draft]:
    """Returns the replies that are ready but not posted."""
    chosen = {run.item(name).remark.id: choice for name, choice in wishes.choices.items()}
    for item in (each for each in run.items if wishes.fix and each.remark.id not in chosen):
        if run.is_set_aside(item):
            item.note = f"set aside earlier; --choose {item.remark.id}=fix takes it up"
        elif item.verdict.finding and item.verdict.finding.mechanical:
            chosen[item.remark.id] = "fix"
        elif item.verdict.finding and may_ask and not wishes.dry_run:
            click.echo("\n".join(triage_report.item_lines(item)))
            chosen[item.remark.id] = _KEYS[_key("[f]ix  [d]efer  [n]ot a bug  [l]eave open", _KEYS)]
    for name, choice in chosen.items():
        if wishes.dry_run:
            run.item(name).note = f"would be chosen: {choice}"
        elif choice in ("defer", "false-positive"):
            (run.defer if choice == "defer" else run.dismiss)(run.item(name))
    if not wishes.dry_run:
        run.fix([run.item(name) for name, choice in chosen.items() if choice == "fix"], progress)
    drafts = list(posting.drafts(run))
    if not wishes.dry_run:
        approved = drafts if wishes.reply else [each for each in drafts if may_ask and _approves(run, each)]
        posting.post(run, approved, resolve=wishes.resolve)
    return [draft for draft in drafts if not draft.item.reply]


def _approves(run: Triage, draft: posting.Draft) -> bool:
    """Reading one false alarm and agreeing confirms it; `--reply` posts unread, and so confirms nothing."""
    click.echo("\n".join([*triage_report.item_lines(draft.item), _shown(draft)]))
    is_approved = _key("Post this? [y]es  [n]o", "yn") == "y"
    if is_approved and draft.item.verdict.tag == "false-positive":
        run.dismiss(draft.item)
    return is_approved


def _shown(draft: posting.Draft) -> str:
    return render.harmless(f"\nReply to {draft.item.remark.id}:\n{draft.text}")


def _key(question: str, keys: Iterable[str]) -> str:
    click.echo(render.dim(question))
    return key_among(list(keys))


def _history(memory: Memory, remove: str | None, as_gstack: bool, dry_run: bool, as_json: bool) -> None:
    history = History(memory.project)
    entries = history.own() if remove is None else [history.remove(remove, dry_run=dry_run)]
    verb = "" if remove is None else "Would remove " if dry_run else "Removed "
    lines = [verb + triage_report.entry_line(entry) for entry in entries] or ["The history is empty."]
    data = {"entries": list(map(triage_report.entry_data, entries))}
    respond(as_json, data, gstack.lines(entries) if as_gstack else lines)
