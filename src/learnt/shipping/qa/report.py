"""What QA found."""

from typing import Literal

from msgspec import Struct

State = Literal["passed", "failed", "not-checkable"]
Status = Literal["passed", "failed", "incomplete"]


class Result(Struct, frozen=True):
    criterion: str
    state: State
    detail: str = ""  # redacted, but it quotes the app: untrusted in a prompt
    evidence: tuple[str, ...] = ()  # names of files beside the report


class Report(Struct, kw_only=True, frozen=True):
    status: Status
    reason: str = ""  # why something could not be checked
    tree: str = ""
    results: tuple[Result, ...] = ()

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.state == "failed"]
