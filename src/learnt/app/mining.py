"""`learnt learn --git`: read the project's history, and keep the lessons that it gives."""

from dataclasses import dataclass, field

from learnt.base.commits import UnreadableHistoryError
from learnt.base.ignore import is_ignored
from learnt.base.patterns import compile_pattern
from learnt.learning.repository import DEFAULT_COMMITS, keeping, kinds
from learnt.learning.repository import log as git_log
from learnt.learning.repository.kinds import Found
from learnt.learning.repository.log import Log
from learnt.learning.repository.pattern import Pattern
from learnt.lessons.draft import cleaned_text
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory
from learnt.store import pauses

_FROM_GIT = f"SELECT id FROM lessons WHERE signature GLOB '{kinds.PREFIX}*'"


@dataclass(frozen=True)
class Mined:
    commits: int = 0
    lessons: list[Lesson] = field(default_factory=list)  # new or changed
    skipped: str = ""  # why nothing was read


def mine(memory: Memory, commits: int = DEFAULT_COMMITS, *, dry_run: bool = False) -> Mined:
    if reason := _reason_not_to(memory):
        return Mined(skipped=reason)
    log = git_log.read(memory.project.root, commits)
    if not log.read:
        return Mined(skipped="there are no commits here")
    found = patterns(memory, log)
    with memory.writing(memory.own, dry_run=dry_run) as draft:
        known = [lesson_id for (lesson_id,) in memory.own.query(_FROM_GIT)]
        changed = keeping.keep(draft, log, found, known)
    return Mined(log.read, changed)


def mine_if_readable(memory: Memory, *, dry_run: bool) -> Mined:
    """As one step of several, which a damaged repository should not stop."""
    try:
        return mine(memory, dry_run=dry_run)
    except UnreadableHistoryError as error:
        return Mined(skipped=str(error).rstrip("."))


def patterns(memory: Memory, log: Log) -> list[Found]:
    """What holds in the history, less what the settings leave out."""
    settings, root = memory.settings, memory.project.root
    ignored = [compile_pattern(pattern, ignore_case=True) for pattern in settings.detectors.git.ignore]

    def is_wanted(pattern: Pattern) -> bool:
        places = (str(root / path) for path in (*pattern.files, *pattern.named))
        return (
            not any(matches(pattern.text) for matches in ignored)
            and not any(is_ignored(place, settings.ignore.paths, str(root)) for place in places)
            # A path that looks like a secret would be stored as another one.
            and all(cleaned_text(text) == text for text in (pattern.text, pattern.subject))
        )

    return kinds.find_all(log, is_wanted) if settings.detectors.git.enabled else []


def _reason_not_to(memory: Memory) -> str:
    root = str(memory.project.root)
    if not memory.settings.detectors.git.enabled:
        return "`detectors.git.enabled` is off"
    if is_ignored(root, memory.settings.ignore.paths, root):
        return "this project is in `ignore.paths`"
    return "learnt is paused" if pauses.paused_since() else ""
