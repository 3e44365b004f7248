"""What is to be recorded: the page checks of a round of QA, and the checkout to play them on."""

from dataclasses import dataclass
from pathlib import Path

from learnt.base import snapshots, worktree
from learnt.base.errors import LearntError
from learnt.browser.steps import Step
from learnt.shipping.autoship import runs
from learnt.shipping.autoship.gates import QA_FOLDER
from learnt.shipping.qa import testing, writing
from learnt.shipping.qa.checks import PageCheck
from learnt.store.projects import Project


@dataclass(frozen=True)
class Scene:
    title: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Script:
    root: Path
    tree: str
    folder: Path  # QA's
    scenes: list[Scene]


def of_branch(project: Project) -> Script:
    folder = testing.folder_for(project, worktree.line_of_work(str(project.root)))
    scenes = _scenes(folder, "This branch", "Run `learnt qa` with a criterion about a page.")
    return Script(project.root, snapshots.tree(project.root), folder, scenes)


def of_run(project: Project, name: str) -> Script:
    run = runs.find(project, name)
    folder = runs.RunFolder(project, run.id).path / QA_FOLDER
    scenes = _scenes(folder, f"Run {run.id}", "Its QA has to check a page first.")
    if (report := testing.last_report(folder)) is None:
        raise LearntError(f"The QA of run {run.id} has not finished", "See `learnt autoship status`.")
    for root in (Path(run.worktree), project.root):
        if root.is_dir() and snapshots.tree(root) == report.tree:
            return Script(root, report.tree, folder, scenes)
    raise LearntError(
        f"This checkout is not the work that run {run.id} checked, and no worktree holds it",
        f"Switch to {run.branch}, with nothing uncommitted.",
    )


def _scenes(folder: Path, owner: str, remedy: str) -> list[Scene]:
    saved, scenes = writing.saved_in(folder), []
    if saved:
        titles = dict(enumerate(saved.criteria, 1))
        pages = [check for check in saved.checks if isinstance(check, PageCheck)]
        scenes = [Scene(titles.get(check.criterion, ""), check.steps) for check in pages]
    if not scenes:
        raise LearntError(f"{owner} has no browser steps to record", remedy)
    return scenes
