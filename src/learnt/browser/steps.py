"""What to do on a page, as plain data."""

import re
from typing import Literal

from msgspec import Struct

Act = Literal["goto", "click", "fill", "select", "check", "hover", "press"]
Assertion = Literal[
    "expect_text",
    "expect_no_text",
    "expect_visible",
    "expect_hidden",
    "expect_value",
    "expect_count",
    "expect_path",
]
Verb = Literal[Act, Assertion]

_WITHOUT_TARGET = ("goto", "press", "expect_text", "expect_no_text", "expect_path")
_NEED_VALUE = ("press", "expect_text", "expect_no_text")


class Step(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    do: Verb
    target: str = ""  # a Playwright selector
    value: str = ""  # a path, a text, a key or a count

    def __post_init__(self) -> None:
        if self.do not in _WITHOUT_TARGET and not self.target.strip():
            raise ValueError(f"`{self.do}` needs a target")
        if self.do in _NEED_VALUE and not self.value.strip():
            raise ValueError(f"`{self.do}` needs a value")
        if self.do in ("goto", "expect_path"):
            require_own_path(self.value)
        if self.do == "expect_count" and not self.value.isdecimal():
            raise ValueError("`expect_count` needs a whole number as its value")

    @property
    def is_assertion(self) -> bool:
        return self.do.startswith("expect_")

    def __str__(self) -> str:
        is_secret = self.do == "fill" and re.search("pass|secret|token", self.target, re.IGNORECASE)
        value = "…" if is_secret else self.value
        return " ".join([self.do, *(f"`{part}`" for part in (self.target, value) if part)])


def require_own_path(path: str) -> None:
    if not path.startswith("/") or path.startswith(("//", "/\\")) or not path.isprintable():
        raise ValueError(f"{path!r} is not a path of the app, which starts with one `/`")
