"""The last two phases. Each may be repeated after a kill, so each looks at what has been done."""

from pathlib import Path

from learnt.continuity.checkpoints.shelf import Shelf
from learnt.continuity.health import history
from learnt.review import reviewing
from learnt.review.ledger import Ledger
from learnt.shipping.autoship import making
from learnt.shipping.autoship.context import Context, Result
from learnt.shipping.autoship.gates import QA_FOLDER
from learnt.shipping.qa import testing
from learnt.shipping.recording import shelf as recordings
from learnt.shipping.ship import base as bases
from learnt.shipping.ship import publishing
from learnt.shipping.ship.dossier import Dossier
from learnt.workshop import building, committing, worktrees


def ship(context: Context) -> Result:
    run, project = context.run, context.memory.project
    base = bases.Base(remote=run.remote, branch=run.base_branch)
    run.base = bases.bring_in(context.root, base)
    tree, ledger = committing.committed_tree(context.root), Ledger(project)
    health, review = history.for_tree(project, tree), ledger.latest(run.branch)
    if run.passed.get("qa") != tree or health is None or review is None or review.tree != tree:
        return "changed"
    making.flag_weakening(context)
    plan = context.folder.plan()
    dossier = Dossier(
        summary=plan.problem or run.request,
        health=health,
        review=reviewing.outcome_of(review, ledger),
        qa=testing.last_report(context.folder.path / QA_FOLDER),
        flags=run.flags,
        warnings=run.warnings,
        recordings=recordings.for_tree(project, tree),
    )
    shipped = publishing.publish(context.memory, context.batch, base, run.title, dossier)
    run.pull_request = shipped.url or ""
    context.warn(*shipped.warnings)
    return "passed"


def archive(context: Context) -> Result:
    run, shelf = context.run, Shelf(context.memory.project)
    building.learn(context.memory, run.discoveries)
    shelf.archive(shelf.current(run.branch))
    if not worktrees.remove(Path(run.checkout), Path(run.worktree)):
        context.warn(f"{run.worktree} has uncommitted files, so it was kept.")
    return "passed"
