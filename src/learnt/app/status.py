"""`learnt status`: what is known, and whether every stage is working."""

import time
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from learnt.app.installed import installed_agents
from learnt.base import environment
from learnt.base.clock import now
from learnt.base.errors import LearntError
from learnt.base.ignore import is_ignored
from learnt.lessons.book import STATUS
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory
from learnt.store import layout, log, pauses, usage
from learnt.store.observations import Observations
from learnt.store.records import OUTCOME_KINDS

EXPIRING_WITHIN = timedelta(days=7)
_SHOWN_PER_DOMAIN = 5
_ERRORS_MATTER_FOR = 24 * 3600
_IN_USE = ("active", "pending", "stale")
_COUNTED = f"SELECT {STATUS}, scope, type, source, domain, count(*) FROM lessons GROUP BY 1, 2, 3, 4, 5"
_CALLED_WRONG = "id IN (SELECT lesson FROM outcomes WHERE kind IN ('called wrong', 'called outdated'))"
_BEST_PER_DOMAIN = f"""number IN (SELECT number FROM (
    SELECT number, row_number() OVER (PARTITION BY domain ORDER BY base DESC, confirmed DESC) AS place
    FROM lessons WHERE {STATUS} = 'active'
) WHERE place <= :most)"""


class Status(Struct, kw_only=True):
    project: dict[str, str]
    installed: list[str]
    off: str | None  # why learnt does nothing here at the moment
    counts: dict[str, dict[str, int]]
    domains: dict[str, list[Lesson]]  # the best active lessons of each
    enforced: int  # the other active lessons are advisory
    outcomes: dict[str, int]  # in how many conversations, summed over lessons
    block_proposed: list[Lesson]
    disputed: list[Lesson]
    model: dict[str, float | None]  # calls, failures, tokens and dollars in this project
    observations: int
    last_learned: datetime | None
    pending: int
    expiring: list[Lesson]
    warnings: list[str]


def status(memory: Memory) -> Status:
    project = memory.project
    warnings = [*memory.config.warnings, *_damage(memory), *recent_errors()]
    try:
        installed = [agent.title for agent in installed_agents(memory)]
    except LearntError as error:
        installed, warnings = [], [*warnings, str(error)]
    counts = _counts(memory)
    guarded = memory.select(f"{STATUS} = 'active' AND guard IS NOT NULL")
    cursors = project.folder / layout.CURSORS
    expiring = "status = 'pending' AND lapses BETWEEN :now AND :soon"
    return Status(
        project={
            "id": project.id,
            "name": project.name,
            "root": str(project.root),
            "store": str(project.folder),
        },
        installed=installed,
        off=why_off(memory),
        counts=counts,
        domains=_best_by_domain(memory),
        enforced=sum(lesson.enforced for lesson in guarded),
        outcomes=_outcomes(memory),
        block_proposed=[lesson for lesson in guarded if lesson.block_is_proposed],
        disputed=[each for each in memory.select(_CALLED_WRONG) if each.dispute and each.status == "active"],
        model=_model_use(memory),
        observations=Observations(project.folder).count(),
        last_learned=datetime.fromtimestamp(cursors.stat().st_mtime, UTC) if cursors.exists() else None,
        pending=counts["status"].get("pending", 0),
        expiring=memory.select(expiring, soon=(now() + EXPIRING_WITHIN).timestamp()),
        warnings=warnings,
    )


def why_off(memory: Memory) -> str | None:
    root = str(memory.project.root)
    if pauses.paused_since():
        return "learnt is paused; `learnt unpause` resumes it"
    if environment.switched_off():
        return "LEARNT_OFF is set"
    if is_ignored(root, memory.settings.ignore.paths, root):
        return "this folder is in ignore.paths"
    return None


def _counts(memory: Memory) -> dict[str, dict[str, int]]:
    """In one pass over the lessons. The largest count comes first, and equal ones go by name."""
    totals: dict[str, Counter[str]] = {
        name: Counter() for name in ("status", "scope", "type", "source", "domain")
    }
    for book in memory.books:
        for state, scope, kind, source, domain, count in book.query(_COUNTED):
            totals["status"][state] += count
            if state in _IN_USE:
                totals["scope"][scope] += count
                totals["type"][kind] += count
                totals["source"][source] += count
            if state == "active":
                totals["domain"][domain] += count
    return {
        name: dict(sorted(total.items(), key=lambda item: (-item[1], item[0])))
        for name, total in totals.items()
    }


def _outcomes(memory: Memory) -> dict[str, int]:
    total = dict.fromkeys(OUTCOME_KINDS, 0)
    for book in memory.books:
        for kind, count in book.query("SELECT kind, count(*) FROM outcomes GROUP BY kind"):
            total[kind] = total.get(kind, 0) + count
    return total


def _model_use(memory: Memory) -> dict[str, float | None]:
    own = [each for each in usage.journal(memory.project.home) if each.project == memory.project.id]
    priced = [each.dollars for each in own if each.dollars is not None]
    return {
        "calls": sum(each.calls for each in own),
        "failures": sum(bool(each.error) for each in own),
        "tokens": sum(each.tokens for each in own),
        "dollars": round(sum(priced), 4) if priced else None,
    }


def _best_by_domain(memory: Memory) -> dict[str, list[Lesson]]:
    domains: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in sorted(
        memory.select(_BEST_PER_DOMAIN, most=_SHOWN_PER_DOMAIN), key=lambda item: -item.confidence
    ):
        domains[lesson.domain].append(lesson)
    return {domain: lessons[:_SHOWN_PER_DOMAIN] for domain, lessons in sorted(domains.items())}


def _damage(memory: Memory) -> list[str]:
    return [
        f"{book.folder / name}: {count} damaged or newer-format line(s) are skipped; the rest is whole"
        for book in memory.books
        for name, count in book.bad_lines().items()
    ]


def recent_errors() -> list[str]:
    by_stage: dict[Any, list[Any]] = defaultdict(list)
    for entry in log.entries_since(time.time() - _ERRORS_MATTER_FOR):
        by_stage[entry.get("stage")].append(entry.get("problem"))
    return [
        f"{stage}: {len(problems)} error(s) in the last day, the latest: {problems[-1]}"
        for stage, problems in by_stage.items()
    ]
