"""The first build as a swarm, where the plan has workstreams that can be built side by side."""

from pathlib import Path

from learnt.base.errors import LearntError
from learnt.shipping.autoship.context import Context
from learnt.store import projects
from learnt.swarm import running, streams, waves
from learnt.swarm.engine import Engine, Orders, drafted


def is_called_for(context: Context) -> bool:
    run = context.run
    if run.spent.rounds or run.problems:
        return False
    try:
        return any(len(wave) > 1 for wave in waves.of(context.folder.plan()))
    except LearntError as error:
        context.warn(f"One builder does it all. {error}")
        return False


def build(context: Context) -> None:
    run, plan, settings = context.run, context.folder.plan(), context.memory.settings.swarm
    project, swarm_id = projects.resolve(Path(run.checkout)), f"{run.id}-{run.approved[:4]}"
    swarm = running.recorded(project, swarm_id) or drafted(swarm_id, run.branch, run.base, plan)
    swarm.baseline = run.baseline
    orders = Orders(
        plan, context.dollars_left, min(settings.timeout, context.seconds_left), settings.parallel
    )
    context.set_aside()
    engine = Engine(project, context.memory, swarm, orders, context.on_progress)
    try:
        engine.run()
    finally:
        context.batch.spent += engine.spent
    context.warn(*swarm.warnings)
    if failed := next((each for each in swarm.streams if each.state == "failed"), None):
        place = streams.worktree_of(project, failed.branch)
        raise LearntError(f"The workstream {failed.name}, in {place}, failed. {failed.error}")
    run.discoveries += swarm.discoveries
