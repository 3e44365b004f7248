"""Writes an artifact from lessons. It holds their own words and little else."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from learnt.agents.skills.shelves import Kind
from learnt.base.templates import render
from learnt.evolution.artifacts import Artifact
from learnt.evolution.clusters import clusters
from learnt.evolution.steps import names_a_command
from learnt.lessons.lesson import Lesson
from learnt.reflex.delivery import one_line

LONGEST_DESCRIPTION = 200

_LONGEST_POINT = 1500
_MOST_SITUATIONS = 3
_OPENINGS: dict[Kind, str] = {
    "skill": "Lessons learned in this project.",
    "command": "Runs a workflow of this project.",
    "agent": "Works through tasks of several steps by this project's lessons.",
}
_FROM_HISTORY = (
    "Conventions from this repository's history. Use when committing, adding files or tests, or editing "
    "files that change together."
)
_CONJUNCTION = re.compile(r"(?:when(?:ever)?|before|after|while|if)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Point:
    text: str
    details: list[tuple[str, str]]


def is_from_history(lesson: Lesson) -> bool:
    return lesson.signature.startswith("git:")


def compose(kind: Kind, name: str, lessons: Iterable[Lesson], topic: Sequence[str] = ()) -> Artifact:
    # Not by confidence, which drifts and would rewrite the file.
    members = sorted(lessons, key=lambda lesson: (lesson.created, lesson.text))
    return Artifact(
        kind=kind,
        name=name,
        description=one_line(_description(kind, members, topic), LONGEST_DESCRIPTION),
        body=render(__package__, "body.md.jinja", kind=kind, points=map(_point, members)),
        lessons=tuple(lesson.id for lesson in members),
        needs_shell=kind == "agent" and any(map(names_a_command, members)),
        is_composed=True,
    )


def recompose(artifact: Artifact, lessons: Sequence[Lesson]) -> Artifact:
    """The very same artifact, with the description it has, unless its lessons have changed."""
    fresh = compose(artifact.kind, artifact.name, lessons)
    if (fresh.body, fresh.lessons) == (artifact.body, artifact.lessons):
        return artifact
    topic = next((cluster.topic for cluster in clusters(lessons)), ())
    return compose(artifact.kind, artifact.name, lessons, topic)


def _point(lesson: Lesson) -> _Point:
    details = [("Applies", lesson.trigger), ("Error", lesson.symptom), ("Run", lesson.remedy)]
    details.append(("Files", ", ".join(lesson.files)))
    news = [(label, one_line(text, _LONGEST_POINT)) for label, text in details if text not in lesson.text]
    return _Point(one_line(lesson.text, _LONGEST_POINT), news)


def _description(kind: Kind, lessons: Sequence[Lesson], topic: Sequence[str]) -> str:
    if any(map(is_from_history, lessons)):
        return _FROM_HISTORY
    situations = [f"when the task involves {', '.join(topic)}"] if topic else []
    situations += dict.fromkeys(_situation(lesson.trigger) for lesson in lessons if lesson.trigger)
    if not situations:
        return f"{_OPENINGS[kind]} Use when this applies: {lessons[0].text}"
    return f"{_OPENINGS[kind]} Use {'; '.join(situations[:_MOST_SITUATIONS])}."


def _situation(trigger: str) -> str:
    trigger = trigger.rstrip(".。")
    return trigger[0].lower() + trigger[1:] if _CONJUNCTION.match(trigger) else f"when {trigger}"
