"""What is to be run, and what came of it."""

from typing import Literal

from msgspec import Struct

from learnt.store.health import Category, HealthRecord

State = Literal["passed", "failed", "crashed", "timed out", "skipped"]


class Check(Struct, frozen=True):
    category: Category
    command: str  # for a shell in `folder`
    folder: str = "."  # relative to the work tree
    origin: str = "detected"  # or where the setting came from: user, repository, a variable's name


class Problem(Struct, frozen=True, kw_only=True):
    file: str = ""  # relative to the work tree
    line: int | None = None
    message: str = ""
    test: str = ""  # a failing test's id

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return ": ".join(filter(None, (self.test or place, self.message)))


class Result(Struct, frozen=True, kw_only=True):
    check: Check
    state: State
    reason: str = ""
    missing_tool: str = ""  # if that is why it was skipped
    exit_code: int | None = None
    seconds: float = 0
    problems: tuple[Problem, ...] = ()
    count: int = 0  # of problems; a tool may list fewer than it found
    tests_passed: int | None = None
    tests_failed: int | None = None
    coverage: float | None = None
    output: str = ""  # its end, redacted

    @property
    def has_failed(self) -> bool:
        return self.state not in ("passed", "skipped")


class Report(Struct, frozen=True, kw_only=True):
    record: HealthRecord
    results: tuple[Result, ...]
    changed_meanwhile: tuple[str, ...] = ()  # files that changed while the checks ran
    warnings: tuple[str, ...] = ()

    def of(self, category: str) -> list[Result]:
        return [result for result in self.results if result.check.category == category]
