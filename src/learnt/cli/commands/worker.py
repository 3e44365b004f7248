import asyncio
import logging
from pathlib import Path

import click

from learnt.app import worker_attempt
from learnt.base.errors import UsageError
from learnt.cli.common import json_option, respond
from learnt.store import projects
from learnt.swarm.remote import extra, messages, transport
from learnt.workshop import committing


@click.command()
@click.argument("address")
@click.argument(
    "folders",
    metavar="[REPOSITORY]...",
    nargs=-1,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option(
    "--parallel",
    type=click.IntRange(1, 32),
    default=1,
    metavar="N",
    help="Workstreams at once in each clone.",
)
@json_option
def worker(address: str, folders: tuple[Path, ...], parallel: int, as_json: bool) -> None:
    """ADDRESS is a Temporal server's HOST:PORT. It serves the clones named, or this one, until Ctrl-C."""
    extra.require()
    from learnt.swarm.remote.worker import serve

    clones = list(dict.fromkeys(projects.resolve(each.resolve()) for each in folders or [Path.cwd()]))
    for project in clones:
        transport.remote_of(project)
        committing.require_identity(project.root)
    if len({project.remote for project in clones}) < len(clones):
        raise UsageError("Two of these are clones of one repository", "Name one, and raise --parallel.")

    def announce() -> None:
        for project in clones:
            projects.register(project)
        served = [{"root": each.root, "queue": messages.queue_of(each)} for each in clones]
        lines = (f"Serving {each.root} for {address}" for each in clones)
        respond(as_json, {"address": address, "repositories": served}, lines)

    # An attempt reports its own failure in a line, to which Temporal would add a traceback.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    asyncio.run(serve(address, clones, parallel, worker_attempt.COMMAND, announce))
