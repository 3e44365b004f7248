"""The lessons that one of learnt's own prompts should carry."""

import time
from collections.abc import Iterable

from learnt.lessons.book import STATUS
from learnt.lessons.lesson import Lesson
from learnt.lessons.memory import Memory
from learnt.reflex import delivery, recall


def fitting(memory: Memory, question: recall.Question, most: int) -> list[Lesson]:
    """As a hook would choose them."""
    dbs = [book.connection() for book in memory.books]
    situation = recall.Situation(str(memory.project.root), memory.overruled())
    verdicts = recall.weigh(dbs, question, situation, most, time.time())
    return [memory.find(match.card.id) for match, verdict in verdicts if verdict == recall.CHOSEN]


def about(memory: Memory, topic: str, files: Iterable[str], most: int = 5) -> list[Lesson]:
    """Those for the files come first."""
    found = [
        *fitting(memory, recall.Question(files=files), most),
        *fitting(memory, recall.Question(topic), most),
    ]
    return list({lesson.id: lesson for lesson in found}.values())[:most]


def pitfalls(memory: Memory, domain: str, most: int = 5) -> list[Lesson]:
    """The most trusted ones of a domain."""
    condition = (
        f"number IN (SELECT number FROM lessons WHERE {STATUS} = 'active' AND type = 'pitfall'"
        " AND domain = :domain ORDER BY base DESC, confirmed DESC LIMIT :most)"
    )
    found = memory.holding(condition, domain=domain, most=most)
    found = [each for each in found if not recall.files_are_gone(each.card, str(memory.project.root))]
    return sorted(found, key=lambda lesson: -lesson.confidence)[:most]


def for_work(memory: Memory, topic: str, files: Iterable[str], most: int) -> list[Lesson]:
    """The standing lessons that a conversation would start with, and those about the work."""
    active = {lesson.id: lesson for lesson in memory.holding("status = 'active' AND standing = 1")}
    best_first = recall.standing(
        (each.card for each in active.values()), str(memory.project.root), time.time()
    )
    standing = delivery.within_budget(best_first, memory.settings.recall.budget, time.time())
    found = [*(active[card.id] for card in standing), *about(memory, topic, files, most)]
    return list({lesson.id: lesson for lesson in found}.values())
