"""What a page is given, and what it gives back."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from learnt.app.undoing import Undo, recording
from learnt.base.clock import parse_time
from learnt.base.errors import UsageError
from learnt.lessons.lesson import Lesson, require_unchanged
from learnt.lessons.memory import Memory


@dataclass(frozen=True)
class Visit:
    memory: Memory
    name: str  # the lesson or the run in the path
    given: Mapping[str, str]  # the query, or the form
    undos: list[Undo]  # this project's, while the dashboard runs

    def text(self, key: str) -> str:
        return self.given.get(key, "").replace("\r\n", "\n").strip()

    def choice(self, key: str, choices: tuple[Any, ...]) -> Any:
        if (value := self.text(key)) not in choices:
            raise UsageError(f"{value!r} is no {key}", f"Choose from {', '.join(filter(None, choices))}.")
        return value

    def as_seen(self) -> Lesson:
        """A form names the version of its lesson that the user was looking at."""
        lesson = self.memory.find(self.name)
        require_unchanged(lesson, parse_time(self.text("seen")))
        return lesson

    @contextmanager
    def undoable(self, *others: Lesson) -> Iterator[Lesson]:
        lesson = self.as_seen()
        with recording(self.memory, lesson, *others) as undo:
            yield lesson
        self.undos.append(undo)

    @property
    def page(self) -> int:
        number = self.text("page")
        return max(1, int(number)) if number.isascii() and number.isdigit() and len(number) < 9 else 1


@dataclass(frozen=True)
class Page:
    template: str
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Done:
    """After a change. The browser goes back to where the form was, unless `then` says otherwise."""

    message: str
    then: str | None = None
