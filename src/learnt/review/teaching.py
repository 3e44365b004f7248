"""Turns fixed findings into lessons, with a guard where the mistake shows in one line."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from learnt.base import git
from learnt.base.clock import now
from learnt.base.errors import LearntError
from learnt.base.files import encoding_of
from learnt.base.patterns import compile_pattern
from learnt.learning.guards.arming import arm
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory
from learnt.lessons.proposal import Proposal
from learnt.safety.excerpt import shorten
from learnt.safety.screen import screen
from learnt.store import layout
from learnt.store.guards import Guard
from learnt.store.records import Evidence
from learnt.store.reviews import Finding

_LONGEST_TEXT = 400
_LONGEST_PATTERN = 200
_DOMAINS = {
    "security": r"secur|inject|\bauth|secret|xss|csrf|ssrf|trust|permission|crypto",
    "testing": r"\btest|coverage|flak",
    "performance": r"perf|n\+1|slow|quadratic",
    "database": r"migrat|sql|schema|\bdata",
    "api": r"\bapi|contract",
    "design": r"design|accessib|a11y",
    "code-style": r"maintain|style|naming|dead|unused|duplica|magic|comment",
}


def learn_from(
    memory: Memory, findings: Iterable[Finding], verified: bool = False, *, root: Path | None = None
) -> list[Lesson]:
    """The lessons that are new or confirmed. A new one waits in the inbox unless tests `verified` the fix."""
    lessons = []
    for finding in findings:
        if prior := _prior(memory, finding):
            lessons += _confirm(memory, prior, finding)
        elif (finding.rule or finding.summary).strip():
            lessons += memory.propose([_proposal(root or memory.project.root, finding, verified)])
    guarded = [lesson for lesson in lessons if lesson.guard and lesson.guard.set_by == "model"]
    armed = {lesson.id: lesson for lesson in arm(memory, guarded)} if guarded else {}
    return [armed.get(lesson.id, lesson) for lesson in lessons]


def _prior(memory: Memory, finding: Finding) -> Lesson | None:
    """Only one in use: a model's naming a lesson must not bring it into use."""
    found = memory.select("key = :key", key=finding.prior_lesson) if finding.prior_lesson else []
    return next((lesson for lesson in found if lesson.status == "active"), None)


def _confirm(memory: Memory, lesson: Lesson, finding: Finding) -> list[Lesson]:
    sighting = _sighting(finding, f"review-{finding.id}")
    if any(each.conversation.startswith(sighting.conversation) for each in lesson.evidence):
        return []
    with memory.writing(memory.book_of(lesson)) as draft:
        return [draft.apply(lesson.id, "confirmed", {"confirmed": sighting.ts}, [sighting])]


def _proposal(root: Path, finding: Finding, verified: bool) -> Proposal:
    text = shorten(" ".join((finding.rule.strip() or finding.summary).split()), _LONGEST_TEXT)
    category = finding.category.lower()
    return Proposal(
        text=text,
        type="pitfall",
        source="inferred",
        certain=verified and not screen(text),
        signature=f"review:{layout.digest(f'{finding.path} {text.casefold()}')}",
        domain=next((name for name, words in _DOMAINS.items() if re.search(words, category)), "project"),
        files=(finding.path,) if finding.path else (),
        guard=_guard(root, finding),
        # Tests that bear out a fix already reported are news, and activate its lesson.
        evidence=(_sighting(finding, f"review-{finding.id}{'-tested' * verified}"),),
    )


def _sighting(finding: Finding, conversation: str) -> Evidence:
    quote = shorten(finding.evidence or finding.summary, _LONGEST_TEXT)
    return Evidence(conversation=conversation, ts=now(), quote=quote, event=conversation)


def _guard(root: Path, finding: Finding) -> Guard | None:
    """For files of the same type, if the pattern fits the mistake and nothing that is left in them."""
    suffix = PurePosixPath(finding.path).suffix
    if not (finding.verified and 0 < len(finding.pattern) <= _LONGEST_PATTERN and suffix[1:].isalnum()):
        return None
    try:
        matches = compile_pattern(finding.pattern)
    except LearntError:
        return None
    if matches("") or not any(map(matches, finding.evidence.splitlines())) or _occurs(root, suffix, matches):
        return None
    return Guard(content=finding.pattern, paths=(f"*{suffix}",), set_by="model")


def _occurs(root: Path, suffix: str, matches: Callable[[str], bool]) -> bool:
    for name in git.ask(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        path = root / name
        if name.endswith(suffix) and path.is_file() and not path.is_symlink():
            try:
                data = path.read_bytes()
            except OSError:
                continue
            if any(map(matches, data.decode(encoding_of(data), errors="replace").splitlines())):
                return True
    return False
