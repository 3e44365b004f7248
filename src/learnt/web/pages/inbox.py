from learnt.app import browsing, curating, sharing, undoing
from learnt.base.errors import LearntError
from learnt.lessons.book import STATUS
from learnt.web.visit import Done, Page, Visit

_PER_PAGE = 20
_SIMILAR = 5


def show(visit: Visit) -> Page:
    found = browsing.page(visit.memory, browsing.Filter(status="pending"), visit.page, _PER_PAGE)
    sharing.note_shown(visit.memory, found.lessons)
    return Page("inbox", {"found": found})


def similar(visit: Visit) -> Page:
    lesson = visit.memory.find(visit.name)
    alike = visit.memory.book_of(lesson).resembling(
        lesson.text, f"{STATUS} IN ('active', 'pending')", _SIMILAR + 1
    )
    return Page(
        "parts/similar", {"lesson": lesson, "others": [each for each in alike if each.id != lesson.id]}
    )


def accept(visit: Visit) -> Done:
    with visit.undoable() as lesson:
        curating.accept(visit.memory, [lesson])
    return Done(f"Accepted {lesson.key}.")


def reject(visit: Visit) -> Done:
    with visit.undoable() as lesson:
        curating.reject(visit.memory, [lesson])
    return Done(f"Rejected {lesson.key}.")


def edit(visit: Visit) -> Done:
    with visit.undoable() as lesson:
        curating.edit(visit.memory, lesson, {"text": visit.text("text")}, seen=lesson.updated)
    return Done(f"Reworded {lesson.key}.")


def merge(visit: Visit) -> Done:
    into = visit.memory.find(visit.text("into"))
    with visit.undoable(into) as lesson:
        curating.merge(visit.memory, lesson, into)
    return Done(f"Merged {lesson.key} into {into.key}.")


def undo(visit: Visit) -> Done:
    if not visit.undos:
        raise LearntError("There is nothing to undo")
    lessons = undoing.take_back(visit.memory, visit.undos.pop())
    undoing.carry_on(visit.undos, lessons)
    return Done(f"Undone for {', '.join(lesson.key for lesson in lessons)}.")
