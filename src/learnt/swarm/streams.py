"""Builds one workstream on this machine: its worktree, its agent and its commit."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from learnt.agents.headless.batch import Batch, OnProgress
from learnt.base import git
from learnt.base.errors import LearntError
from learnt.base.pool import side_by_side
from learnt.base.settings import Model
from learnt.lessons.memory import Memory
from learnt.safety.redaction import redact
from learnt.store import layout
from learnt.store.projects import Project
from learnt.swarm.assignment import Assignment, Crew, Delivery, OnDelivery
from learnt.workshop import building, committing, plan, policy, setting_up, worktrees

_ATTEMPTS = 2  # the second hears why the first could not be committed


def worktree_of(project: Project, branch: str) -> Path:
    return project.home / layout.WORKTREES / project.id / layout.digest(branch, 5)


def opened(project: Project, assignment: Assignment, on_progress: OnProgress) -> tuple[Memory, list[str]]:
    """The workstream's worktree, set up, and the set-up's warnings."""
    path = worktree_of(project, assignment.branch)
    worktrees.ensure(project.root, path, assignment.branch, assignment.start)
    memory = policy.under_base_config(path, assignment.base)
    return memory, setting_up.prepare(project.root, path, memory.settings, on_progress)


def build(project: Project, assignment: Assignment, on_progress: OnProgress) -> Delivery:
    """Safe to repeat: a committed workstream is not built again, and uncommitted work is built upon."""
    batch = None
    try:
        memory, warnings = opened(project, assignment, on_progress)
        model = _model_for(memory, assignment)
        batch = Batch(project, model, "swarm", dollars=assignment.dollars, on_progress=on_progress)
        delivery = _built(memory, batch, assignment)
        warnings += [building.UNPRICED] * (not batch.is_priced)
        agent = assignment.agent if model.agent == assignment.agent else ""
        return replace(delivery, agent=agent, dollars=batch.spent, warnings=(*warnings, *delivery.warnings))
    except (LearntError, OSError) as error:
        return Delivery(error=redact(str(error)), dollars=batch.spent if batch else 0)


def _model_for(memory: Memory, assignment: Assignment) -> Model:
    """`model.name` is the main agent's, so a delegate uses its own default."""
    main = memory.settings.model
    is_delegated = assignment.agent not in ("", main.agent) and shutil.which(assignment.agent)
    return replace(Model(), agent=assignment.agent) if is_delegated else main


def local_crew(project: Project, at_once: int, on_progress: OnProgress) -> Crew:
    def crew(assignments: Sequence[Assignment], on_delivery: OnDelivery) -> None:
        side_by_side(lambda each: on_delivery(each, build(project, each, on_progress)), assignments, at_once)

    return crew


def _built(memory: Memory, batch: Batch, assignment: Assignment) -> Delivery:
    root, step = memory.project.root, f"{assignment.swarm}/{layout.digest(assignment.stream, 3)}"
    if committing.has_commit_for(root, assignment.base, step):
        return Delivery()
    whole = plan.parse(assignment.plan)
    stream = next(each for each in whole.workstreams if each.name == assignment.stream)
    objections: list[str] = []
    for _ in range(_ATTEMPTS):
        problems = [*filter(None, [assignment.material]), *objections]
        reply = building.build(
            memory, batch, building.Task(whole, assignment.seconds, stream, problems, assignment.handover)
        )
        if not (objections := committing.commit(memory, assignment.start, reply.answer.subject, step)):
            break
    summary = redact(reply.answer.summary)
    if objections or not git.ask(root, "rev-list", "-1", f"{assignment.start}..HEAD"):
        return Delivery(
            error="; ".join(objections) or f"The builder changed nothing. {summary[:300]}".strip()
        )
    warnings = () if reply.guarded else (building.UNGUARDED,)
    return Delivery(
        summary=summary, warnings=warnings, discoveries=tuple(map(redact, reply.answer.discoveries))
    )
