"""`learnt why`: the last thing that a hook delivered here, or why it said nothing."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from learnt.app.installed import installed_agents
from learnt.app.status import why_off
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory
from learnt.reflex.terms import spelled
from learnt.store import layout, lines

# Marks this close together were left by the same hook call.
_SAME_CALL_SECONDS = 1.0


class Candidate(Struct):
    lesson: Lesson
    verdict: str
    terms: list[str] = []  # the lesson's words that matched
    score: float | None = None


class Explanation(Struct, kw_only=True):
    reason: str
    conversation: str | None = None
    ts: datetime | None = None
    occasion: str | None = None
    delivered: list[Candidate] = []
    withheld: list[Candidate] = []


def explain(memory: Memory) -> Explanation:
    if off := why_off(memory):
        return Explanation(reason=f"Nothing is delivered: {off}.")
    files = (memory.project.folder / layout.CONVERSATIONS).glob("*.jsonl")
    latest = max(files, key=lambda path: path.stat().st_mtime_ns, default=None)
    if latest is None:
        return Explanation(reason=f"No hook has run in this project yet. {_way_to_a_hook(memory)}")
    marks = _last_call(lines.read_objects(latest))
    if not marks:
        return Explanation(
            conversation=latest.stem, reason="Nothing was delivered: no standing lesson holds here."
        )
    candidates = _candidates(memory, marks)
    delivered = {mark["lesson"] for mark in marks if mark["kind"] == "delivered"}
    return Explanation(
        reason=_reason(memory, bool(delivered), bool(candidates)),
        conversation=latest.stem,
        ts=datetime.fromtimestamp(marks[-1]["ts"], UTC),
        occasion=marks[-1]["occasion"],
        delivered=[candidate for candidate in candidates if candidate.lesson.id in delivered],
        withheld=[candidate for candidate in candidates if candidate.lesson.id not in delivered],
    )


def _way_to_a_hook(memory: Memory) -> str:
    if installed_agents(memory):
        return "They are installed, so start a conversation here; `learnt doctor` checks them."
    return "`learnt install` sets them up."


def _last_call(marks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A call leaves at most one `weighed` mark, then one mark for each lesson that it delivered."""
    call: list[dict[str, Any]] = []
    for mark in marks:
        if mark.get("kind") not in ("weighed", "delivered"):
            continue
        same_occasion = call and mark["occasion"] == call[-1]["occasion"]
        if mark["kind"] == "weighed" or not same_occasion or mark["ts"] - call[-1]["ts"] > _SAME_CALL_SECONDS:
            call = []
        call.append(mark)
    return call


def _candidates(memory: Memory, marks: list[dict[str, Any]]) -> list[Candidate]:
    noted: dict[str, dict[str, Any]] = {
        mark["lesson"]: {"verdict": "standing lesson"} for mark in marks if mark["kind"] == "delivered"
    }
    noted |= {item["lesson"]: item for item in marks[0].get("candidates", ())}
    return [
        Candidate(lesson, item["verdict"], _words(lesson, item.get("terms", [])), item.get("score"))
        for lesson_id, item in noted.items()
        for lesson in memory.select("id = :id", id=lesson_id)
    ]


def _words(lesson: Lesson, terms: list[str]) -> list[str]:
    return spelled(terms, " ".join([lesson.text, lesson.trigger, *lesson.files, lesson.key]))


def _reason(memory: Memory, delivered: bool, had_candidates: bool) -> str:
    if delivered:
        return "Lessons were delivered."
    if had_candidates:
        return "Nothing was delivered: no lesson that came close was both new and a good fit."
    if any(book.query("SELECT 1 FROM lessons WHERE status = 'active' LIMIT 1") for book in memory.books):
        return "Nothing was delivered: no active lesson had anything in common with it."
    return "Nothing was delivered: there is no active lesson yet."
