"""Takes a run from phase to phase until it waits, stops or is done. The caller holds its lock."""

import time
from pathlib import Path

from msgspec.structs import replace

from learnt.agents.headless.batch import Batch, OnProgress
from learnt.base import commits, git
from learnt.base.errors import LearntError
from learnt.continuity.checkpoints import handover
from learnt.continuity.checkpoints.shelf import Shelf
from learnt.continuity.timeline import Timeline
from learnt.safety.redaction import redact
from learnt.shipping.autoship import making
from learnt.shipping.autoship.context import Context, HandoverError, Result
from learnt.shipping.autoship.phases import AFTER_BUILD, GATES, NEED_APPROVAL, PHASES
from learnt.shipping.autoship.runs import RunFolder, digest_of
from learnt.shipping.ship import base as bases
from learnt.store.projects import Project
from learnt.store.runs import Phase, Run
from learnt.workshop import building, committing, policy, worktrees

_MOST_RESTARTS = 3  # of the gates, by ship; they take no round, so no other count ends them


def advance(project: Project, run: Run, on_progress: OnProgress) -> None:
    """Whatever ends it, the journal says how to go on."""
    folder = RunFolder(project, run.id)
    run.state, run.message = "running", ""
    with Timeline(project).span("autoship", kind="run", branch=run.started_on, session=run.id) as span:
        try:
            restarts = 0
            while run.state == "running":
                restarts += _take_step(run, folder, on_progress) == ("ship", "changed")
                if restarts > _MOST_RESTARTS:
                    raise HandoverError(
                        f"The gates passed {restarts} times, but {run.base_branch} or the files kept changing"
                    )
        except BaseException as error:
            run.state, run.message = "failed", _explained(error, run)
            run.was_interrupted = not isinstance(error, LearntError)
            folder.save(run)
            if not isinstance(error, LearntError):
                raise
        finally:
            span.outcome, span.details = run.state, {"title": run.title, "phase": run.phase}


def _take_step(run: Run, folder: RunFolder, on_progress: OnProgress) -> tuple[Phase, Result]:
    started, context = time.monotonic(), _context_for(run, folder, on_progress)
    _reconcile(context)
    run.was_interrupted = True  # unless a later line says otherwise
    folder.save(run)
    phase = run.phase
    on_progress(f"== {phase}" + (f", round {run.spent.rounds + 1}" if phase == "build" else ""))
    _save_checkpoint(context)
    try:
        timeline = Timeline(context.memory.project)
        with timeline.span(f"autoship:{phase}", kind="phase", branch=run.branch, session=run.id) as span:
            span.outcome = result = PHASES[phase].work(context)
    finally:
        dollars, seconds = (
            run.spent.dollars + context.batch.spent,
            run.spent.seconds + time.monotonic() - started,
        )
        context.warn(*([] if context.batch.is_priced else [building.UNPRICED]))
        run.spent = replace(run.spent, dollars=round(dollars, 6), seconds=round(seconds, 1))
    run.phase = PHASES[phase].leads_to.get(result, phase)
    run.state = "waiting" if result == "waiting" else "running" if PHASES[phase].leads_to else "done"
    run.head = commits.resolve(Path(run.checkout), f"refs/heads/{run.branch}") or run.head
    run.was_interrupted = False
    folder.save(run)
    if result == "returned":
        on_progress(f"{phase} sends it back: {run.problems[0].splitlines()[0]}")
    elif result == "changed":
        on_progress("The files have changed, so the gates run again.")
    return phase, result


def _context_for(run: Run, folder: RunFolder, on_progress: OnProgress) -> Context:
    root = Path(run.checkout)
    if run.phase != "archive":
        worktrees.ensure(root, Path(run.worktree), run.branch, run.head)
        root = Path(run.worktree)
    memory = policy.under_base_config(root, run.base)
    limits = memory.settings.autoship
    cap, source = (run.max_cost, "--max-cost") if run.max_cost else (limits.max_cost, "autoship.max_cost")
    dollars = cap - (run.spent.dollars - run.forgiven.dollars)
    seconds = limits.max_minutes * 60 - (run.spent.seconds - run.forgiven.seconds)
    if run.phase not in ("approval", "archive"):
        if dollars <= 0:
            raise HandoverError(f"It has spent its ${cap:g} ({source})")
        if seconds <= 0:
            raise HandoverError(f"It has used its {limits.max_minutes} minutes (autoship.max_minutes)")
    batch = Batch(memory.project, memory.settings.model, "autoship", dollars=dollars, on_progress=on_progress)
    return Context(run, folder, memory, batch, dollars, seconds, on_progress)


def _reconcile(context: Context) -> None:
    """The plan or the worktree may have changed while the run stood still."""
    run = context.run
    if run.phase in NEED_APPROVAL and run.approved != digest_of(context.folder.plan()):
        context.on_progress("The plan has changed since it was approved.")
        run.phase, run.problems, run.passed = "approval", [], {}
    if run.phase in ("build", *AFTER_BUILD):
        making.make_ready(context)  # again, if the worktree had to be made anew
    if run.phase in AFTER_BUILD:
        _settle_files(context)
        tree = committing.committed_tree(context.root)
        earlier = GATES[: AFTER_BUILD.index(run.phase)]
        run.phase = next((gate for gate in earlier if run.passed.get(gate) != tree), run.phase)


def _settle_files(context: Context) -> None:
    """After a kill they are a check's leftovers. After a handover they are the user's mending."""
    run = context.run
    if run.was_interrupted:
        context.set_aside()
    elif git.ask(context.root, "ls-files", "--unmerged"):
        raise HandoverError("A merge is not finished: resolve it and `git add` the files")
    elif git.uncommitted_files(context.root) or git.has_commit(context.root, "MERGE_HEAD"):
        objections = committing.commit(
            context.memory, run.base, "Commit what was left in the worktree", f"{run.id}/by-hand"
        )
        if objections:
            raise HandoverError(f"Your changes cannot be committed: {objections[0]}")
    # The user may have merged the base.
    tip = bases.last_seen(context.root, bases.Base(run.remote, run.base_branch))
    run.base = git.ask(context.root, "merge-base", tip, "HEAD") or run.base


def _save_checkpoint(context: Context) -> None:
    run = context.run
    if run.phase == "approval":  # it does no work
        return
    names = list(PHASES)
    draft = handover.drafted(
        context.root,
        f"autoship {run.id}: before {run.phase}",
        summary=run.title or run.request,
        remaining=[*(problem.splitlines()[0] for problem in run.problems), *names[names.index(run.phase) :]],
        notes=f"Go on with `learnt autoship resume {run.id}`.",
    )
    Shelf(context.memory.project).put(replace(draft, branch=run.branch, commit=run.head, files=()))


def _explained(error: BaseException, run: Run) -> str:
    cause = str(error) if isinstance(error, Exception) else "It was interrupted."
    mend = (
        f" The work is in {run.worktree}; you may mend it there." if isinstance(error, HandoverError) else ""
    )
    return redact(f"{cause}{mend} Go on with `learnt autoship resume {run.id}`.")
