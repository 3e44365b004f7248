"""How learnt knows its own replies again: top-level comments have no threads, so each names its target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from learnt.forge.things import Comment
from learnt.store.triage import Result

OPENINGS: dict[Result, str] = {
    "fix": "**Fixed**",
    "already-fixed": "**Already fixed**",
    "fp": "**Not a bug.**",
}
_MARKER = re.compile(r"<!-- learnt:triage ([\w.-]+) ([0-9a-f]*) ?-->\s*\Z")


@dataclass(frozen=True)
class Answer:
    comment: Comment
    result: Result
    target: str  # a remark's id; empty for a reply that gstack or the user wrote
    commit: str


def marker(remark_id: str, commit: str) -> str:
    return f"<!-- learnt:triage {remark_id} {commit} -->"


def marked_in(comments: Sequence[Comment]) -> set[str]:
    """The remarks that anyone's learnt has answered: enough to hold a reply back, not to settle a verdict."""
    return {found[1] for each in comments if (found := _MARKER.search(each.body.raw.rstrip()[-200:]))}


def answers_in(comments: Sequence[Comment]) -> list[Answer]:
    """Only the signed-in user's: anyone can type a marker."""
    answers = []
    for comment in (each for each in comments if each.is_mine):
        text = comment.body.raw.lstrip()
        found = _MARKER.search(text[-200:])
        for result, opening in OPENINGS.items():
            if text.startswith(opening):
                answers.append(Answer(comment, result, found[1] if found else "", found[2] if found else ""))
    return answers
