"""One attempt at a workstream on a worker: fetch, build, push."""

import secrets
from collections.abc import Callable

from msgspec.structs import replace

from learnt.agents.headless.batch import OnProgress
from learnt.base import commits, git
from learnt.base.errors import LearntError
from learnt.safety.redaction import redact
from learnt.store.journal import locked
from learnt.store.projects import Project
from learnt.swarm import streams
from learnt.swarm.assignment import Assignment
from learnt.swarm.remote.messages import Outcome, key_of
from learnt.swarm.remote.transport import Transport
from learnt.workshop import remotes, worktrees

ORDER, OUTCOME, ERROR = "order.json", "outcome.json", "error.txt"  # in the folder that it is given
_WAIT_FOR_EARLIER_ATTEMPT = 60  # seconds


def run(
    project: Project, order: Assignment, take_lessons: Callable[[], list[str]], on_progress: OnProgress
) -> Outcome:
    """A failed build is an outcome. An error is raised where another worker might do better."""
    root, key, transport = project.root, key_of(order), Transport.of(project, order)
    # Not the coordinator's name for the branch: it may be working in this very clone.
    own = replace(order, branch=f"swarm-worker/{key}")
    path = streams.worktree_of(project, own.branch)
    with locked(project.folder, f"worker-{key}", timeout=_WAIT_FOR_EARLIER_ATTEMPT):
        with locked(project.folder, "worker-fetch", timeout=remotes.PATIENCE):
            transport.receive({"start": order.start, "base": order.base})
            if default := remotes.default_branch(root, transport.remote):
                remotes.fetch(root, transport.remote, default)
            warnings = take_lessons()
        delivery = streams.build(project, own, on_progress)
        said = (redact(f"On a worker: {each}") for each in (*warnings, *delivery.warnings))
        delivery = replace(delivery, warnings=tuple(said))
        if delivery.error:
            error = f"{delivery.error} What was written is on the worker, in the worktree of {own.branch}."
            return Outcome(delivery=replace(delivery, error=error))
        commit, attempt = commits.resolve(path), secrets.token_hex(8)
        is_wanted = "start" in transport.names()  # the coordinator clears the refs once it has a winner
        if is_wanted:
            transport.send({attempt: commit})
        if worktrees.remove(root, path):
            git.run(root, "update-ref", "-d", f"refs/heads/{own.branch}", commit)
    if not is_wanted:
        raise LearntError(f"Another attempt has delivered {order.stream}")
    return Outcome(delivery=delivery, commit=commit, attempt=attempt)
