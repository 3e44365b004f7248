"""The loop. A round is kept only if it is the best so far, so the files are always those of the best."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import msgspec
from filelock import FileLock, Timeout

from learnt.agents.headless.batch import Batch, OnProgress
from learnt.agents.headless.request import Request, RunError
from learnt.base import git, worktree
from learnt.base.clock import now
from learnt.base.errors import LearntError, UsageError
from learnt.base.files import write_atomically
from learnt.browser.serving import StartError
from learnt.continuity.timeline import Timeline
from learnt.lessons.memory import Memory
from learnt.review.backup import holds_secrets
from learnt.review.trial import trial
from learnt.safety.excerpt import shorten
from learnt.shipping.design import briefing, comparing, figma_api, pictures, shooting, sources
from learnt.shipping.design.report import Report, Round, Status
from learnt.store import layout, projects

_PATIENCE = 2  # rounds in a row that bring nothing
_TURNS = 40
_SECONDS = 900


@dataclass(frozen=True)
class Options:
    path: str
    threshold: float
    rounds: int
    dollars: float
    dry_run: bool


class _Edit(msgspec.Struct):
    summary: str = ""


def sync(memory: Memory, source: str, options: Options, on_progress: OnProgress) -> Report:
    project = memory.project
    if not options.dry_run and not git.ask(project.root, "rev-parse", "--show-toplevel"):
        raise UsageError("This is not a git repository, so no edit could be taken back", "Run `git init`.")
    design = sources.load(source, on_progress)
    projects.register(project)
    (store := project.folder / layout.DESIGN).mkdir(exist_ok=True)
    branch = worktree.line_of_work(str(project.root))
    with _alone(store), _without_token(), Timeline(project).span("design-sync", branch=branch) as span:
        folder = Path(mkdtemp(prefix=f"{now():%Y%m%d-%H%M%S}-", dir=store))
        report = _Loop(memory, design, options, folder, on_progress).run()
        span.outcome = report.status
        span.details = {"initial": report.initial, "mismatch": report.mismatch, "rounds": len(report.rounds)}
    return report


class _Loop:
    def __init__(
        self, memory: Memory, design: sources.Design, options: Options, folder: Path, on_progress: OnProgress
    ) -> None:
        self._memory = memory
        self._root = memory.project.root
        self._design = design
        self._options = options
        self._folder = folder
        self._on_progress = on_progress
        self._batch = Batch(
            memory.project, memory.settings.model, "design", dollars=options.dollars, on_progress=on_progress
        )
        pictures.write(design.picture, folder / "design.png")
        self._best, first = self._measure(0)
        self._report = Report(
            "interrupted", first.mismatch, first.mismatch, options.threshold, first.regions, str(folder)
        )

    def run(self) -> Report:
        report = self._report
        try:
            while not (status := self._ending()):
                self._round()
            report.status = status
        except LearntError as error:
            report.status, report.error = "failed", str(error)
        finally:
            report.dollars = self._batch.dollars
            write_atomically(self._folder / "report.json", msgspec.json.format(msgspec.json.encode(report)))
        return report

    def _ending(self) -> Status | None:
        report, options = self._report, self._options
        endings: dict[Status, bool] = {
            "matched": report.mismatch <= options.threshold,
            "measured": options.dry_run,
            "cost-cap": self._batch.spent >= options.dollars,
            "no-progress": len(report.rounds) - report.best_round >= _PATIENCE,
            "round-cap": len(report.rounds) >= options.rounds,
        }
        return next((status for status, applies in endings.items() if applies), None)

    def _round(self) -> None:
        current = Round(len(self._report.rounds) + 1)
        discarded = self._folder / f"round-{current.number}-taken-back"
        try:
            with trial(self._root, discarded) as edit:
                self._edit(current)
                current.files = edit.backup.changed()
                if edit.backup.has_head_moved():
                    raise LearntError("HEAD moved during a round, which was taken back", "See `git reflog`.")
                current.reason = self._judge(current)
                edit.is_kept = current.kept
        finally:
            self._report.rounds.append(current)
        if not current.kept:
            self._on_progress(f"round {current.number}: taken back, {current.reason}")

    def _edit(self, current: Round) -> None:
        report = self._report
        files = {f"{name}.png": self._picture(report.best_round, name) for name in ("page", "overlay")}
        with briefing.lent(self._root, files | {"design.png": self._folder / "design.png"}) as folder:
            prompt = briefing.prompt(
                self._memory,
                self._design,
                self._best,
                report.regions,
                path=self._options.path,
                folder=folder,
                rounds=report.rounds,
            )
            request = Request(prompt, _Edit, self._root, access="edit", turns=_TURNS, seconds=_SECONDS)
            try:
                summary = self._batch.ask(f"round {current.number}", request).answer.summary
            except RunError as error:
                if error.cause not in ("limit", "timeout", "invalid-answer"):
                    raise
                summary = str(error)  # what it had edited by then is measured like any other edit
        current.summary = shorten(summary, 300)

    def _judge(self, current: Round) -> str:
        """Keeps the round, or says why not."""
        if not current.files:
            return "it changed nothing" + (f" ({current.summary})" if current.summary else "")
        if forbidden := next(filter(_is_off_limits, current.files), ""):
            return f"it touched {forbidden}"
        try:
            shot, comparison = self._measure(current.number)
        except (StartError, shooting.PageError) as error:
            return f"it broke the page: {shorten(str(error), 600)}"
        report, current.mismatch = self._report, comparison.mismatch
        if comparison.mismatch >= report.mismatch:
            return f"it is no closer: {comparison.mismatch:.3%} against {report.mismatch:.3%}"
        current.kept, self._best = True, shot
        report.mismatch, report.regions = comparison.mismatch, comparison.regions
        report.best_round, report.files = current.number, sorted({*report.files, *current.files})
        return ""

    def _measure(self, number: int) -> tuple[shooting.Shot, comparing.Comparison]:
        wanted, log = self._design.picture, self._folder / f"round-{number}-app.txt"
        shot = shooting.shoot(self._root, self._memory.settings.qa, self._options.path, wanted, log)
        comparison = comparing.compare(wanted, shot.picture)
        pictures.write(shot.picture, self._picture(number, "page"))
        pictures.write(comparing.overlay(shot.picture, comparison), self._picture(number, "overlay"))
        self._on_progress(f"round {number}: {comparison.mismatch:.3%} differs")
        return shot, comparison

    def _picture(self, number: int, name: str) -> Path:
        return self._folder / f"round-{number}-{name}.png"


def _is_off_limits(name: str) -> bool:
    return name.lower().startswith(".learnt/") or holds_secrets(name)


@contextmanager
def _alone(store: Path) -> Iterator[None]:
    """Two runs would take back each other's edits."""
    try:
        held = FileLock(store / "lock").acquire(blocking=False)
    except Timeout:
        raise LearntError("Another `design sync` is running in this project", "Wait for it to end.") from None
    with held:
        yield


@contextmanager
def _without_token() -> Iterator[None]:
    """The app, the browser and the agent inherit the environment."""
    token = os.environ.pop(figma_api.TOKEN, None)
    try:
        yield
    finally:
        if token is not None:
            os.environ[figma_api.TOKEN] = token
