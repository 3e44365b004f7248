"""`learnt ship`: a branch that the user built, through the gates to its pull request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from learnt.agents.headless.batch import Batch, OnProgress
from learnt.base import git
from learnt.base.errors import LearntError
from learnt.continuity.timeline import Timeline
from learnt.lessons.memory import Memory
from learnt.review import diff as diffs
from learnt.review import weakening
from learnt.shipping.qa.report import Status
from learnt.shipping.recording import shelf as recordings
from learnt.shipping.ship import base as bases
from learnt.shipping.ship import description, gates, merging, publishing
from learnt.shipping.ship.base import Base
from learnt.shipping.ship.dossier import Dossier
from learnt.store import layout
from learnt.store.journal import locked
from learnt.store.reviews import ReviewStatus
from learnt.workshop import remotes
from learnt.workshop.policy import under_base_config


@dataclass(frozen=True)
class Options:
    title: str = ""
    plan: Sequence[str] | None = None  # its items
    max_cost: float | None = None


@dataclass(frozen=True)
class Shipment:
    """It is the command's JSON. What a dry run does not find out is None."""

    branch: str
    commit: str
    base_branch: str
    base: str
    remote: str | None
    title: str
    commits: list[str]  # subjects, oldest first
    behind: bool  # the base, as of the last fetch
    flags: list[str]
    health: float | None = None
    review: ReviewStatus | None = None
    qa: Status | None = None
    pull_request: str | None = None
    open_comments: int | None = None  # from review bots
    dollars: float | None = None
    warnings: Sequence[str] = ()


def preview(root: Path, base: Base, title: str) -> Shipment:
    branch = publishing.own_branch(root, base)
    merging.require_clean(root)
    tip = bases.last_seen(root, base)
    start, subjects = git.merge_base(root, tip), _subjects(root, tip)
    return Shipment(
        branch=branch,
        commit=git.commit_id(root, "HEAD"),
        base_branch=base.branch,
        base=tip,
        remote=remotes.for_pushing(root, branch) or None,
        title=description.title(root, title or next(iter(subjects), branch)),
        commits=subjects,
        behind=start != tip,
        flags=_weakened(root, base, start),
    )


def ship(memory: Memory, base: Base, options: Options, on_progress: OnProgress) -> Shipment:
    project, root = memory.project, memory.project.root
    branch = publishing.own_branch(root, base)
    with (
        Timeline(project).span("ship", branch=branch) as span,
        locked(project.folder, f"ship-{layout.digest(branch)}", timeout=0),
    ):
        merging.recover(root)
        merging.require_clean(root)
        on_progress(f"Bringing in {base.ref}")
        bases.bring_in(root, base)
        planned = preview(root, base, options.title)
        judge = under_base_config(root, planned.base)
        dollars = options.max_cost or judge.settings.review.max_cost
        batch = Batch(project, judge.settings.model, "ship", dollars=dollars, on_progress=on_progress)
        gates.guards(judge, planned.base, on_progress)
        qa = gates.qa(judge, branch, git.ask(root, "rev-parse", "HEAD^{tree}"))
        on_progress("Checking health")
        health = gates.health(judge)
        review = gates.review(judge, batch, planned.base, options.plan)
        recorded = recordings.for_tree(project, health.tree)
        dossier = Dossier("\n".join(planned.commits), health, review, qa, planned.flags, recordings=recorded)
        on_progress("Publishing")
        shipped = publishing.publish(judge, batch, base, planned.title, dossier)
        span.outcome, span.details = "shipped", {"url": shipped.url}
    return replace(
        planned,
        commit=shipped.commit,
        health=health.score,
        review=review.review.status,
        qa=qa.status if qa else None,
        pull_request=shipped.url or None,
        open_comments=shipped.open_comments,
        dollars=batch.dollars,
        warnings=shipped.warnings,
    )


def _weakened(root: Path, base: Base, start: str) -> list[str]:
    if not (changes := diffs.between(root, start, "HEAD")):
        raise LearntError(f"Nothing differs from {base.ref}, so there is nothing to ship")
    return weakening.find(changes)


def _subjects(root: Path, base_commit: str) -> list[str]:
    options = ("--reverse", "--no-merges", "--no-show-signature", "--format=%s")
    return git.ask(root, "log", *options, f"{base_commit}..HEAD").splitlines()
