"""Runs checks side by side, and judges each by its exit code and its output."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from learnt.base.pool import side_by_side
from learnt.base.supervision import in_shell, supervise
from learnt.continuity.health import parsing
from learnt.continuity.health.environment import environment_for
from learnt.continuity.health.report import Check, Problem, Result, State
from learnt.safety.excerpt import excerpt, sanitise, shorten

# Called when a check starts, without a result, and again when it has ended.
OnProgress = Callable[[Check, Result | None], None]

_MOST_LINES = 200_000
_LONGEST_LINE = 1000
_MOST_PROBLEMS = 1000
_LONGEST_COMPLAINT = 10  # lines
_TAIL = 4000  # characters
_FEWEST_AT_ONCE = 5  # one for each category


def run_all(root: Path, checks: Sequence[Check], seconds: float, on_progress: OnProgress) -> list[Result]:
    def run_one(check: Check) -> Result:
        on_progress(check, None)
        result = _run(root, check, seconds)
        on_progress(check, result)
        return result

    return side_by_side(run_one, checks, max(_FEWEST_AT_ONCE, os.cpu_count() or 1))


def _run(root: Path, check: Check, seconds: float) -> Result:
    received: deque[str] = deque(maxlen=_MOST_LINES)

    def keep(line: bytes) -> None:
        received.append(excerpt(line.decode(errors="replace"), sys.maxsize).rstrip("\r"))

    started = time.monotonic()
    try:
        code = supervise(
            in_shell(_as_one_stream(check.command)),
            cwd=root / check.folder,
            environment=environment_for(root, check.folder),
            stdin=b"",
            seconds=seconds,
            on_line=keep,
            on_error_line=keep,
        ).code
    except TimeoutError:
        code = None
    except (OSError, ValueError) as error:
        return Result(check=check, state="crashed", reason=f"it could not start: {error}")
    duration = round(time.monotonic() - started, 2)
    lines = [line if len(line) <= _LONGEST_LINE else shorten(line, _LONGEST_LINE) for line in received]
    text, is_test = "\n".join(lines), check.category == "test"
    reading = parsing.read(lines, check.category)
    state: State
    state, reason = (
        ("timed out", f"no end after {seconds:g} s") if code is None else _judge(check, code, reading, text)
    )
    return Result(
        check=check,
        state=state,
        reason=shorten(reason, 300),
        missing_tool=shorten(parsing.missing_tool(text), 300) if state == "skipped" else "",
        exit_code=code,
        seconds=duration,
        problems=tuple(_cleaned(each, root, check.folder) for each in reading.problems[:_MOST_PROBLEMS]),
        count=reading.count,
        tests_passed=reading.passed,
        tests_failed=reading.failed,
        coverage=parsing.coverage(text) if is_test else None,
        # Redacted before the last cut, which could otherwise halve a secret.
        output=sanitise(text[-10 * _TAIL :], sys.maxsize)[-_TAIL:],
    )


def _judge(check: Check, code: int, reading: parsing.Reading, text: str) -> tuple[State, str]:
    is_test = check.category == "test"
    if code > 128:
        return "crashed", f"it was killed (exit code {code})"
    if reading.failed:  # whatever the exit code, which a pipe can hide
        return "failed", f"{reading.failed} of {reading.failed + (reading.passed or 0)} tests failed"
    if is_test and not reading.passed and not reading.count:
        is_empty = reading.passed == 0 and code == 0
        if is_empty or (code in (0, 1, 5) and parsing.found_no_tests(text)):
            return "skipped", "it found no tests to run"
    found = f"{reading.count} problem{'' if reading.count == 1 else 's'}"
    if code == 0:
        return "passed", found if reading.count and not is_test else ""
    if reading.count:
        return "failed", found
    return _judge_unexplained(check, code, text, has_run_tests=bool(reading.passed))


def _judge_unexplained(check: Check, code: int, text: str, *, has_run_tests: bool) -> tuple[State, str]:
    tool = "" if has_run_tests else parsing.missing_tool(text)
    is_shells_complaint = code == 127 or "Error 127" in text or "ELIFECYCLE" in text
    is_launchers_complaint = len(text.strip().splitlines()) <= _LONGEST_COMPLAINT and "sh: " not in text
    if tool and (is_shells_complaint or is_launchers_complaint):
        return "skipped", f"{tool} is not installed"
    # By custom 1 means findings and more means trouble, but make turns every failure into 2.
    is_finding = code == 1 or (code == 2 and check.command.startswith("make "))
    has_broken = "Traceback (most recent call last)" in text and check.category != "test"
    return "failed" if is_finding and not has_broken else "crashed", f"exit code {code}"


def _as_one_stream(command: str) -> str:
    """That keeps the order of the lines."""
    return command if sys.platform == "win32" else f"exec 2>&1\n{command}"


def _cleaned(problem: Problem, root: Path, folder: str) -> Problem:
    path = Path(os.path.normpath(root / folder / problem.file))
    file = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix() if problem.file else ""
    return replace(
        problem,
        file=shorten(file, 300),
        message=shorten(problem.message, 300),
        test=shorten(problem.test, 300),
    )
