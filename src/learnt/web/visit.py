"""What a page is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from learnt.app.undoing import Undo
from learnt.base.errors import UsageError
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
