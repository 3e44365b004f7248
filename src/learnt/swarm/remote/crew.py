"""The crew that builds on Temporal workers. This module can be imported without the extra."""

import asyncio
from collections.abc import Sequence

from learnt.agents.headless.batch import OnProgress
from learnt.store.projects import Project
from learnt.swarm.assignment import Assignment, Crew, OnDelivery
from learnt.swarm.remote import extra, transport


def temporal_crew(project: Project, address: str, at_once: int, on_progress: OnProgress) -> Crew:
    """Fails at once without the extra, a git remote or the server."""
    extra.require()
    transport.remote_of(project)
    from learnt.swarm.remote.connection import connect
    from learnt.swarm.remote.coordinator import Coordinator

    asyncio.run(connect(address))

    async def build(assignments: Sequence[Assignment], on_delivery: OnDelivery) -> None:
        coordinator = Coordinator(project, await connect(address), address, on_progress)
        await coordinator.build(assignments, at_once, on_delivery)

    return lambda assignments, on_delivery: asyncio.run(build(assignments, on_delivery))
