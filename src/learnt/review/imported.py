"""gstack's review log as reviews. They name no tree and no class, so they are evidence for nothing."""

from learnt.base.clock import parse_time
from learnt.base.errors import LearntError
from learnt.review.ledger import Ledger
from learnt.safety.redaction import redact
from learnt.store import layout
from learnt.store.health import count_in, number_in, text_in
from learnt.store.projects import Project
from learnt.store.reviews import Pass, Review, ReviewStatus

_STATUSES: dict[str, ReviewStatus] = {"clean": "clean", "issues_found": "issues", "issues_open": "issues"}


def review_from(row: object) -> Review | None:
    """None if the row has no time or no status."""
    if not isinstance(row, dict):
        return None
    moment, said = parse_time(row.get("timestamp", row.get("ts"))), text_in(row.get("status")).lower()
    if moment is None or not said:
        return None
    if (skill := text_in(row.get("skill"))).startswith(("plan-", "autoplan")):
        raise LearntError("It is about a plan, not about code")
    status = _STATUSES.get(said, "incomplete")
    score = None if status == "incomplete" else number_in(row.get("quality_score"), 10)
    commit = redact(text_in(row.get("commit_full")) or text_in(row.get("commit")))
    return Review(
        id=layout.digest(f"{moment.timestamp()} {skill} {commit} {status} {score}"),
        ts=moment,
        commit=commit,
        status=status,
        score=score,
        passes=_passes(row.get("specialists")),
        imported_from="gstack",
    )


def unknown(project: Project, reviews: list[Review]) -> list[Review]:
    known = {review.id for review in Ledger(project).reviews}
    return list({review.id: review for review in reviews if review.id not in known}.values())


def _passes(specialists: object) -> tuple[Pass, ...]:
    return tuple(
        Pass(
            name=redact(str(name)),
            state="done" if run.get("dispatched") in (True, "true") else "skipped",
            hits=count_in(run.get("findings")) or 0,
        )
        for name, run in (specialists.items() if isinstance(specialists, dict) else ())
        if isinstance(run, dict)
    )
