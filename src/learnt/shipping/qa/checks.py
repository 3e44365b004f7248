"""Checks as data. One that asserts nothing is not valid."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from learnt.browser.steps import Step, require_own_path

Text = Annotated[str, Meta(pattern=r"\S")]


class _Check(Struct, kw_only=True, frozen=True, tag_field="kind", forbid_unknown_fields=True):
    criterion: Annotated[int, Meta(ge=1)]  # its number


class CommandCheck(_Check, kw_only=True, frozen=True, tag="command"):
    command: Text
    exit_code: int
    contains: tuple[Text, ...] = ()
    lacks: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        if "\0" in self.command:
            raise ValueError("a command cannot hold a NUL character")


class RequestCheck(_Check, kw_only=True, frozen=True, tag="request"):
    path: str
    status: Annotated[int, Meta(ge=100, le=599)]
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    body: str = ""
    content_type: Annotated[str, Meta(pattern=r"^[ -~]*$")] = ""  # by default JSON
    contains: tuple[Text, ...] = ()
    lacks: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        require_own_path(self.path)


class PageCheck(_Check, kw_only=True, frozen=True, tag="page"):
    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        if not self.steps or self.steps[0].do != "goto" or not self.steps[-1].is_assertion:
            raise ValueError("steps must start with `goto` and end with an `expect_` step")


class NoCheck(_Check, kw_only=True, frozen=True, tag="none"):
    reason: Text


Check = CommandCheck | RequestCheck | PageCheck | NoCheck


class Checks(Struct, frozen=True):
    checks: Annotated[tuple[Check, ...], Meta(min_length=1, max_length=100)]
