"""`learnt ship`: a branch that the user built, through the gates to its pull request."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from learnt.agents.headless.batch import Batch, OnProgress
from learnt.base import git
from learnt.base.errors import LearntError
from learnt.continuity.timeline import Timeline
from learnt.lessons.memory import Memory
from learnt.review import diff as diffs
from learnt.review import weakening
from learnt.shipping.recording import shelf as recordings
from learnt.shipping.ship import base as bases
from learnt.shipping.ship import description, gates, merging, publishing
from learnt.shipping.ship.base import Base
from learnt.shipping.ship.dossier import Dossier
from learnt.shipping.ship.publishing import Shipped
from learnt.store import layout
from learnt.store.journal import locked
from learnt.workshop import remotes
from learnt.workshop.policy import under_base_config


@dataclass(frozen=True)
class Preview:
    branch: str
    base: str
    remote: str
    title: str
    commits: list[str]  # subjects, oldest first
    is_behind: bool  # as of the last fetch
    flags: list[str]


def preview(root: Path, base: Base, title: str) -> Preview:
    branch = publishing.own_branch(root, base)
    merging.require_clean(root)
    commit = bases.last_seen(root, base)
    start = git.merge_base(root, commit)
    flags = _weakened(root, base, start)
    subjects = _subjects(root, commit)
    title = description.title(root, title or next(iter(subjects), branch))
    return Preview(
        branch, base.ref, remotes.for_pushing(root, branch), title, subjects, start != commit, flags
    )


def ship(
    memory: Memory, base: Base, title: str, plan: Sequence[str] | None, on_progress: OnProgress
) -> tuple[Shipped, Dossier]:
    project, root = memory.project, memory.project.root
    branch = publishing.own_branch(root, base)
    with (
        Timeline(project).span("ship", branch=branch) as span,
        locked(project.folder, f"ship-{layout.digest(branch)}", timeout=0),
    ):
        merging.recover(root)
        merging.require_clean(root)
        on_progress(f"Bringing in {base.ref}")
        commit = bases.bring_in(root, base)
        flags = _weakened(root, base, commit)
        judge = under_base_config(root, commit)
        batch = Batch(
            project,
            judge.settings.model,
            "ship",
            dollars=judge.settings.review.max_cost,
            on_progress=on_progress,
        )
        gates.guards(judge, commit, on_progress)
        qa = gates.qa(judge, branch, git.ask(root, "rev-parse", "HEAD^{tree}"))
        on_progress("Checking health")
        health = gates.health(judge)
        review = gates.review(judge, batch, commit, plan)
        subjects = _subjects(root, commit)
        recorded = recordings.for_tree(project, health.tree)
        dossier = Dossier("\n".join(subjects), health, review, qa, flags, recordings=recorded)
        on_progress("Publishing")
        shipped = publishing.publish(judge, batch, base, title or next(iter(subjects), branch), dossier)
        span.outcome, span.details = "shipped", {"url": shipped.url}
    return shipped, dossier


def _weakened(root: Path, base: Base, start: str) -> list[str]:
    if not (changes := diffs.between(root, start, "HEAD")):
        raise LearntError(f"Nothing differs from {base.ref}, so there is nothing to ship")
    return weakening.find(changes)


def _subjects(root: Path, base_commit: str) -> list[str]:
    options = ("--reverse", "--no-merges", "--no-show-signature", "--format=%s")
    return git.ask(root, "log", *options, f"{base_commit}..HEAD").splitlines()
