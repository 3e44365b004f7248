"""Carries out what the user wants of a triage, and asks where that is open."""

from collections.abc import Iterable
from dataclasses import dataclass

import click

from learnt.cli import render, triage_report
from learnt.cli.common import key_among, progress
from learnt.triage import posting
from learnt.triage.triaging import Triage

KEYS = {"f": "fix", "d": "defer", "n": "false-positive", "l": ""}


@dataclass(frozen=True)
class Wishes:
    fix: bool
    choices: dict[str, str]
    reply: bool
    resolve: bool
    dry_run: bool


def choose(run: Triage, wishes: Wishes, *, may_ask: bool) -> None:
    chosen = {run.item(name).remark.id: choice for name, choice in wishes.choices.items()}
    for item in (each for each in run.items if wishes.fix and each.remark.id not in chosen):
        if run.is_set_aside(item):
            item.note = f"set aside earlier; --choose {item.remark.id}=fix takes it up"
        elif item.verdict.finding and item.verdict.finding.mechanical:
            chosen[item.remark.id] = "fix"
        elif item.verdict.finding and may_ask and not wishes.dry_run:
            click.echo("\n".join(triage_report.item_lines(item)))
            chosen[item.remark.id] = KEYS[_key("[f]ix  [d]efer  [n]ot a bug  [l]eave open", KEYS)]
    for name, choice in chosen.items():
        if wishes.dry_run:
            run.item(name).note = f"would be chosen: {choice}"
        elif choice in ("defer", "false-positive"):
            (run.defer if choice == "defer" else run.dismiss)(run.item(name))
    if not wishes.dry_run:
        run.fix([run.item(name) for name, choice in chosen.items() if choice == "fix"], progress)


def reply(run: Triage, wishes: Wishes, *, may_ask: bool) -> list[posting.Draft]:
    """Returns the replies that are ready but not posted."""
    drafts = list(posting.drafts(run))
    if not wishes.dry_run:
        approved = [
            each
            for each in drafts
            if (wishes.reply and not _is_a_surprise(run, wishes, each)) or (may_ask and _approves(run, each))
        ]
        if wishes.reply and not may_ask and (held := len(drafts) - len(approved)):
            run.warnings.append(
                f"Not posted, since they have become false positives: {held}. Read why, and run this again."
            )
        posting.post(run, approved, resolve=wishes.resolve)
    return [draft for draft in drafts if not draft.item.reply]


def _is_a_surprise(run: Triage, wishes: Wishes, draft: posting.Draft) -> bool:
    is_chosen = draft.item in map(run.item, wishes.choices)
    return run.notebook.is_newly_disputed(draft.item) and not is_chosen


def _approves(run: Triage, draft: posting.Draft) -> bool:
    """Reading one false alarm and agreeing confirms it; `--reply` posts in bulk, and confirms nothing."""
    click.echo("\n".join([*triage_report.item_lines(draft.item), triage_report.draft_text(draft)]))
    is_approved = _key("Post this? [y]es  [n]o", "yn") == "y"
    if is_approved and draft.item.verdict.tag == "false-positive":
        run.dismiss(draft.item)
    return is_approved


def _key(question: str, keys: Iterable[str]) -> str:
    click.echo(render.dim(question))
    return key_among(list(keys))
