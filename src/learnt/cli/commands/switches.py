import click

from learnt.app import authority
from learnt.cli.common import done, dry_run_option, json_option, respond
from learnt.store import pauses


@click.command()
@dry_run_option
@json_option
def pause(dry_run: bool, as_json: bool) -> None:
    """Nothing that happens meanwhile is learned later."""
    authority.require_user("pause")
    if not dry_run:
        pauses.pause()
    respond(as_json, {"paused": True}, done(dry_run, "Paused. `learnt unpause` resumes."))


@click.command()
@dry_run_option
@json_option
def unpause(dry_run: bool, as_json: bool) -> None:
    authority.require_user("unpause")
    if not dry_run:
        pauses.unpause()
    respond(as_json, {"paused": False}, done(dry_run, "learnt is on."))
