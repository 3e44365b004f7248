"""A review as Markdown, fit for the body of a pull request."""

from learnt.base import templates
from learnt.review import wording
from learnt.review.outcome import Outcome
from learnt.safety.github_text import fenced, inert


def render(outcome: Outcome) -> str:
    return templates.render(
        "learnt.review", "report.md.jinja", outcome=outcome, say=wording, inert=inert, fenced=fenced
    )
