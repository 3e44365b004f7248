"""A swarm's waves and its result."""

from collections.abc import Iterator

import msgspec

from learnt.base.errors import LearntError
from learnt.cli import render
from learnt.cli.common import respond
from learnt.lessons.memory import Memory
from learnt.store.swarms import Swarm
from learnt.swarm import routing, streams, waves
from learnt.workshop.plan import Plan


def preview(memory: Memory, plan: Plan, as_json: bool, *, is_local: bool = True) -> None:
    rows, lines = [], []
    for number, wave in enumerate(waves.of(plan), 1):
        lines.append(render.bold(f"Wave {number}"))
        for stream in wave:
            agent, reason = routing.route(stream, memory.settings.swarm.routes, is_local=is_local)
            rows.append({"name": stream.name, "wave": number, "agent": agent or "main", "reason": reason})
            lines.append(f"  {render.plain(stream.name)}: {agent or 'the main agent'}, since {reason}")
    names = [[stream.name for stream in wave] for wave in waves.of(plan)]
    respond(as_json, {"swarm": None, "waves": names, "streams": rows}, lines)


def conclude(memory: Memory, swarm: Swarm, as_json: bool) -> None:
    data = msgspec.structs.asdict(swarm) | {"state": "done" if swarm.is_done else "failed"}
    respond(as_json, {"swarm": data}, _lines(memory, swarm))
    if not swarm.is_done:
        raise LearntError(
            "Not every workstream was merged", "Run the same command again to go on with the rest."
        )


def _lines(memory: Memory, swarm: Swarm) -> Iterator[str]:
    for stream in swarm.streams:
        yield f"{stream.state:<8}{render.plain(stream.name)}  {render.dim(stream.agent)}".rstrip()
        if stream.error:
            yield f"        {render.plain(stream.error, 500)}"
        if stream.state == "failed":
            yield f"        Its work is in {streams.worktree_of(memory.project, stream.branch)}"
    yield from (render.plain(note, 400) for note in swarm.notes)
    if any(stream.state == "merged" for stream in swarm.streams):
        yield f"It cost ${swarm.dollars:.2f}. To take the result: git merge {swarm.branch}"
