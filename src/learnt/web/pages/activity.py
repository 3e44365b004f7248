from learnt.continuity.checkpoints.shelf import Shelf
from learnt.continuity.health import history as health
from learnt.continuity.timeline import Timeline
from learnt.review.ledger import Ledger
from learnt.review.outcome import DOUBTED_FROM
from learnt.review.trust import reading, state
from learnt.triage.history import History
from learnt.web.charts import chart
from learnt.web.visit import Page, Visit

_ROWS = 25
_CHECKPOINTS = 8


def show(visit: Visit) -> Page:
    project, branch = visit.memory.project, visit.text("branch")
    ledger, activities, checkpoints = (
        Ledger(project),
        Timeline(project).activities(),
        Shelf(project).current(),
    )
    branches = dict.fromkeys(
        [*(each.branch for each in activities[::-1]), *(each.branch for each in checkpoints)]
    )
    scores = [each for each in health.read(project) if branch in ("", each.branch) and not each.partial]
    reviews = [each for each in ledger.reviews if branch in ("", each.branch)]
    findings = {
        each.id: each for review in reviews for each in review.findings if each.confidence >= DOUBTED_FROM
    }
    values = {
        "branch": branch,
        "branches": list(filter(None, branches)),
        "activities": [each for each in activities[::-1] if branch in ("", each.branch)][:_ROWS],
        "checkpoints": [each for each in checkpoints[::-1] if branch in ("", each.branch)][:_CHECKPOINTS],
        "health": chart([(each.ts, each.score) for each in scores if each.score is not None], 10),
        "reviews": chart([(each.ts, each.score) for each in reviews if each.score is not None], 10),
        "findings": list(findings.values())[::-1][:_ROWS],
        "decided": {each.finding.id: each.action for each in ledger.decisions},
        "triaged": History(project).own()[::-1][:_ROWS],
    }
    return Page("activity", values)


def trust(visit: Visit) -> Page:
    """On its own, because it searches git."""
    return Page("parts/trust", {"standings": state.standings(reading.read(visit.memory.project))})
