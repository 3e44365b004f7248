"""The phases that change the worktree: its set-up, and the build."""

from pathlib import Path

from msgspec.structs import replace

from learnt.base import commits
from learnt.continuity.health.measuring import measure
from learnt.review import diff, weakening
from learnt.safety.redaction import redact
from learnt.shipping.autoship import swarming
from learnt.shipping.autoship.context import Context, HandoverError, Result
from learnt.workshop import building, committing, health_problems, setting_up


def set_up(context: Context) -> Result:
    """With a health run of the base, so that the build is not blamed for what was broken before."""
    make_ready(context)
    if context.run.spent.rounds or commits.resolve(context.root) != context.run.base:
        return "passed"  # the plan was approved anew, and the files are no longer the base's
    context.set_aside()
    report = measure(context.memory)
    context.set_aside(is_routine=True)
    context.run.baseline = list(health_problems.of(report))
    if failing := sorted({each.check.category for each in report.results if each.has_failed}):
        context.warn(f"On {context.run.base_branch}, these fail already: {', '.join(failing)}.")
    return "passed"


def make_ready(context: Context) -> None:
    source = Path(context.run.checkout)
    context.warn(*setting_up.prepare(source, context.root, context.memory.settings, context.on_progress))


def build(context: Context) -> Result:
    run, root = context.run, context.root
    number = run.spent.rounds + 1
    step, objections = f"{run.id}/build-{number}", list[str]()
    if swarming.is_called_for(context):
        swarming.build(context)
    elif not committing.has_commit_for(root, run.base, step):
        _require_round(context)
        before = committing.committed_tree(root)
        task = building.Task(context.folder.plan(), context.seconds_left, problems=run.problems)
        reply = building.build(context.memory, context.batch, task)
        context.warn(*([] if reply.guarded else [building.UNGUARDED]))
        run.discoveries += map(redact, reply.answer.discoveries)
        context.folder.save(run)
        objections = committing.commit(context.memory, run.base, reply.answer.subject, step)
        # After a resume the cause may be gone with no change to the files, so the gates look again.
        is_resumed = run.spent.rounds == run.forgiven.rounds
        had_work = (run.problems and not is_resumed) or not diff.between(root, run.base, "HEAD")
        if had_work and not objections and committing.committed_tree(root) == before:
            said = f" (it said: {redact(reply.answer.summary)[:300]})" if reply.answer.summary else ""
            raise HandoverError(f"No progress: the builder changed nothing{said}")
    run.spent = replace(run.spent, rounds=number)
    if objections:
        return context.send_back(objections, objections)
    run.problems = []
    flag_weakening(context)
    return "passed"


def flag_weakening(context: Context) -> None:
    flags = weakening.find(diff.between(context.root, context.run.base, "HEAD"))
    for flag in (each for each in flags if each not in context.run.flags):
        context.on_progress(f"flagged: {flag}")
    context.run.flags = flags


def _require_round(context: Context) -> None:
    run, most = context.run, context.memory.settings.autoship.max_rounds
    if run.spent.rounds - run.forgiven.rounds >= most:
        raise HandoverError(f"It has used its {most} rounds (autoship.max_rounds)")
