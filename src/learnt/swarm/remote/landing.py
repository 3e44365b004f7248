"""Brings the winning attempt onto the coordinator's own branch for the workstream."""

from learnt.base import git
from learnt.base.errors import LearntError
from learnt.store.projects import Project
from learnt.swarm import streams
from learnt.swarm.assignment import Assignment
from learnt.swarm.remote.messages import Outcome
from learnt.swarm.remote.transport import Transport


def has_landed(project: Project, assignment: Assignment) -> bool:
    """As after a merge that failed. Only learnt's own commits name the swarm in a trailer."""
    commits = f"{assignment.start}..refs/heads/{assignment.branch}"
    trailer = f"--grep=: {assignment.swarm}/"
    return bool(git.ask(project.root, "rev-list", "-1", "--fixed-strings", trailer, commits))


def land(project: Project, assignment: Assignment, outcome: Outcome) -> None:
    """Only ever forwards, so whatever a local attempt left on the branch is safe."""
    root, path = project.root, streams.worktree_of(project, assignment.branch)
    Transport.of(project, assignment).receive({outcome.attempt: outcome.commit})
    if not git.is_ancestor(root, assignment.start, outcome.commit):
        raise LearntError(f"The worker's commit {outcome.commit} does not build on {assignment.start}")
    if (path / ".git").exists() and git.branch(path) == assignment.branch:
        git.output(path, "merge", "--quiet", "--ff-only", outcome.commit)
    else:
        refspec = f"{outcome.commit}:refs/heads/{assignment.branch}"
        git.output(root, "fetch", "--no-tags", "--no-write-fetch-head", ".", refspec)
