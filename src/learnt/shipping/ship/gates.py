"""What a branch has to pass before `learnt ship` publishes it, the cheapest first."""

from collections.abc import Sequence

from learnt.agents.headless.batch import Batch, OnProgress
from learnt.base.errors import LearntError
from learnt.continuity.health import scoring
from learnt.continuity.health.measuring import measure
from learnt.lessons.memory import Memory
from learnt.review import plans, reviewing
from learnt.review.check import everything
from learnt.review.outcome import Outcome
from learnt.safety.excerpt import shorten
from learnt.shipping.qa import testing
from learnt.shipping.qa.report import Report
from learnt.store.health import HealthRecord
from learnt.workshop.policy import LEAST_HEALTH


def guards(memory: Memory, base_commit: str, on_warning: OnProgress) -> None:
    report = everything.check(memory, base_commit, warn=lambda words: list(map(on_warning, words)))
    reasons = [f"{each.path}: {each.text}" for each in report.violations]
    _stop_for("A guard is violated", reasons, f"See `learnt check --base {base_commit[:12]}`.")


def qa(memory: Memory, branch: str, tree: str) -> Report | None:
    """The last report, if it is about these files."""
    report = testing.last_report(testing.folder_for(memory.project, branch))
    if report is None or report.tree != tree:
        return None
    if report.status == "failed":
        failed = [each.criterion for each in report.failures]
        _stop_for("QA failed", failed or ["see its report"], "Fix that, and run `learnt qa` again.")
    return report


def health(memory: Memory) -> HealthRecord:
    report = measure(memory)
    reasons = scoring.gate(report, LEAST_HEALTH)
    if report.record.categories.get("test") is None:
        reasons.append("no tests ran")
    _stop_for("The health gate failed", reasons, "See `learnt health`.")
    return report.record


def review(memory: Memory, batch: Batch, base_commit: str, plan: Sequence[str] | None) -> Outcome:
    outcome = reviewing.review(memory, batch, reviewing.Options(base=base_commit, plan=plan))
    failed = [each for each in outcome.review.passes if each.state == "failed"]
    reasons = [
        *(f"it is incomplete: {each.reason}" for each in failed[:1]),
        *(f"{each.path}: {each.summary}" for each in outcome.findings if each.severity == "critical"),
        *(f"not done: {item.text}" for item in outcome.review.plan if plans.is_unmet(item)),
    ]
    _stop_for("The review did not pass", reasons, "See `learnt review show`.")
    return outcome


def _stop_for(headline: str, reasons: Sequence[str], next_step: str) -> None:
    if reasons:
        words = "".join(filter(str.isprintable, " ".join(shorten("; ".join(reasons), 800).split())))
        raise LearntError(f"{headline}: {words}", f"Nothing was pushed. {next_step}")
