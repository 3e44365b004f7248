from collections.abc import Iterator

import click

from learnt.app import sharing
from learnt.base.errors import UsageError
from learnt.cli import render
from learnt.cli.common import dry_run_option, here, json_option, respond, warn
from learnt.exchange.team.publishing import Share
from learnt.lessons.memory import Memory


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option(
    "--trust-default-branch/--no-trust-default-branch",
    "trust",
    default=None,
    help="Let the lessons on this repository's default branch be active without your review.",
)
@dry_run_option
@json_option
def share(names: tuple[str, ...], trust: bool | None, dry_run: bool, as_json: bool) -> None:
    """Writes one Markdown file for each lesson under .learnt/lessons/, to be committed like code."""
    if bool(names) == (trust is not None):
        raise UsageError("Name the lessons, or give --trust-default-branch", "Do one at a time.")
    memory = here()
    if trust is not None:
        _switch_trust(memory, trust, dry_run, as_json)
        return
    lessons = {lesson.id: lesson for lesson in map(memory.find, names)}
    shares = sharing.share(memory, list(lessons.values()), dry_run=dry_run)
    warnings = []
    if not (memory.project.root / ".git").exists():
        warnings.append(f"{memory.project.root} is not a git repository, so there is nothing to commit to")
    elif sharing.is_ignored(memory, shares[0].path):
        warnings.append("git ignores .learnt/lessons/, so your team will not get it. See your .gitignore.")
    data = {
        "files": [each.path for each in shares if each.is_changed],
        "unchanged": [each.path for each in shares if not each.is_changed],
        "warnings": warnings,
    }
    respond(as_json, data, _lines(memory, shares, dry_run))
    warn(warnings)


def _lines(memory: Memory, shares: list[Share], dry_run: bool) -> Iterator[str]:
    for each in shares:
        verb = ("Would write" if dry_run else "Wrote") if each.is_changed else "Already shared in"
        yield f"{verb} {render.plain(str(each.path.relative_to(memory.project.root)))}"
    if not dry_run and any(each.is_changed for each in shares):
        yield "Review and commit it like code. Your team finds it in `learnt inbox` after a pull."


def _switch_trust(memory: Memory, trust: bool, dry_run: bool, as_json: bool) -> None:
    branch = sharing.trust_default_branch(memory, dry_run=dry_run).name if trust else None
    if not dry_run:
        if not trust:
            sharing.stop_trusting(memory)
        warn(sharing.notice(memory))
    line = f"The lessons on {branch} are active without review." if trust else "Changes wait in the inbox."
    lines = [f"With this: {line}", "Nothing was written."] if dry_run else [line]
    respond(as_json, {"files": [], "trusted": branch}, lines)
