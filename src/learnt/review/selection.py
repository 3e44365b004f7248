"""Who reviews a change: the steps of its level, and the specialists that its scope calls for."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from learnt.agents.headless.backends import AGENT_CLIS, choose
from learnt.base.errors import UsageError
from learnt.base.settings import Model, Settings
from learnt.reflex.guards import globs
from learnt.review import gating
from learnt.review.ceremony.deciding import Ceremony
from learnt.review.diff import Diff
from learnt.review.reviewers import PLAN, Reviewer
from learnt.store.reviews import Level, Pass, Review

RED_TEAM = "red-team"
SECOND_MODEL = "second-model"
_FAST = ("critical", "adversarial")
_STANDARD = (*_FAST, SECOND_MODEL, "coverage", PLAN)
_STEPS: dict[Level, tuple[str, ...]] = {"fast": _FAST, "standard": _STANDARD, "full": _STANDARD}
_RED_TEAM_ABOVE = 200  # lines
_MUCH_BACKEND = 100


@dataclass
class Selection:
    names: list[str]
    left_out: list[Pass] = field(default_factory=list)

    def leave_out(self, name: str, reason: str) -> None:
        if name in self.names:
            self.names.remove(name)
            self.left_out.append(Pass(name=name, state="skipped", reason=reason))


def select(
    reviewers: Mapping[str, Reviewer],
    diff: Diff,
    ceremony: Ceremony,
    level: Level,
    forced: Collection[str],
    history: Sequence[Review],
) -> Selection:
    if unknown := sorted(set(forced) - {*reviewers, PLAN}):
        raise UsageError(f"There is no reviewer {unknown[0]!r}", f"Choose from {', '.join(reviewers)}.")
    selection = Selection([*_STEPS[level], *([RED_TEAM] if ceremony.lines > _RED_TEAM_ABOVE else [])])
    for reviewer in reviewers.values():
        if level != "full" or not reviewer.is_specialist or reviewer.name in forced:
            continue
        if not _is_relevant(reviewer, diff, ceremony):
            selection.left_out.append(Pass(name=reviewer.name, state="skipped", reason="out of its scope"))
        elif gating.is_gated(reviewer, history):
            reason = f"nothing found in {gating.SILENT_RUNS} runs, so it reads one change in {gating.ONE_IN}"
            selection.left_out.append(Pass(name=reviewer.name, state="gated", reason=reason))
        else:
            selection.names.append(reviewer.name)
    selection.names = list(dict.fromkeys([*selection.names, *forced]))
    return selection


def second_model(settings: Settings) -> Model | None:
    """OpenCode may run the first one's model, so it counts only when the user names it."""
    agent = settings.review.second_agent
    if agent != "auto":
        return None if agent == "none" else Model(agent=agent)
    first = choose(settings.model)
    others = (name for name in ("codex", "claude", "gemini") if AGENT_CLIS[name] is not first)
    return next((Model(agent=name) for name in others if shutil.which(name)), None)  # type: ignore[arg-type]


def _is_relevant(reviewer: Reviewer, diff: Diff, ceremony: Ceremony) -> bool:
    facts = {
        "always": True,
        "api": ceremony.touches_api or ceremony.has_endpoints,
        "endpoints": ceremony.has_endpoints,
        "much-backend": ceremony.lines_by_class.get("backend", 0) > _MUCH_BACKEND,
    }
    return any(facts.get(each, each in ceremony.classes) for each in reviewer.when) or any(
        globs.covers(reviewer.paths, file.path) for file in diff.files
    )
