"""Reads problems and counts out of a tool's output."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from learnt.continuity.health import formats
from learnt.continuity.health.report import Problem
from learnt.store.health import Category

# What pnpm, Bun and Turborepo put before each line of a package's script.
_PACKAGE_PREFIX = re.compile(
    r"([\w@./-]+)([ :])(?:test|lint|type-?check|check-types|types|tsc|knip)[\w:-]*?:(?: |$)"
)
_KNIP_PLACE = re.compile(r"(?:(?P<name>.+?) {2,})?(?P<file>\S+?)(?::(?P<line>\d{1,9}):\d+)?")


@dataclass
class Reading:
    problems: list[Problem] = field(default_factory=list)
    count: int = 0
    passed: int | None = None
    failed: int | None = None


def read(lines: list[str], category: Category) -> Reading:
    total = Reading()
    for folder, text in _by_package(lines).items():
        for reading in _test_readings(text) if category == "test" else _checker_readings(text, category):
            total.problems += [
                replace(each, file=f"{folder}/{each.file}") if folder and _is_relative(each.file) else each
                for each in reading.problems
            ]
            total.count += reading.count
            if reading.passed is not None:
                total.passed = (total.passed or 0) + reading.passed
                total.failed = (total.failed or 0) + (reading.failed or 0)
    return total


def coverage(text: str) -> float | None:
    """Only if there is one figure: those of several packages cannot be averaged."""
    found = [float(match[1]) for pattern in formats.COVERAGE for match in _matches(pattern, text)]
    return found[0] if len(found) == 1 else None


def missing_tool(text: str) -> str:
    return next((match[1] for pattern in formats.MISSING_TOOL for match in _matches(pattern, text)), "")


def found_no_tests(text: str) -> bool:
    return any(_matches(formats.NO_TESTS, text)) and not any(_matches(r"^(?:ok|FAIL)\s", text))


def _by_package(lines: list[str]) -> dict[str, str]:
    """Packages that run side by side mix their lines."""
    packages: dict[str, list[str]] = {}
    for line in lines:
        prefix = _PACKAGE_PREFIX.match(line)
        packages.setdefault(prefix[1] if prefix else "", []).append(line[prefix.end() :] if prefix else line)
    return {name: "\n".join(own) + "\n" for name, own in packages.items()}


def _is_relative(file: str) -> bool:
    return bool(file) and not file.startswith("/")


def _test_readings(text: str) -> Iterator[Reading]:
    for form in formats.TEST_RUNNERS.values():
        problems = list(dict.fromkeys(_problem(match.groupdict()) for match in _matches(form.problem, text)))
        tallies = [_tally(match[1]) for match in _matches(form.summary, text)]
        if passing := len(list(_matches(form.passing, text))):
            tallies.append((passing, len(problems)))
        if tallies:
            passed, failed = map(sum, zip(*tallies, strict=True))
            yield Reading(problems, max(failed, len(problems)), passed, failed)
        else:
            yield Reading(problems, len(problems))


def _tally(summary: str) -> tuple[int, int]:
    counts: Counter[str] = Counter()
    for number, word in re.findall(r"(\d+) ([a-z]+)", summary):
        counts[word.removesuffix("s")] += int(number)
    passed = counts["passed"] or max(0, counts["example"] - counts["failure"] - counts["pending"])
    return passed, counts["failed"] + counts["failure"] + counts["error"]


def _checker_readings(text: str, category: Category) -> Iterator[Reading]:
    for name, form in formats.CHECKERS.items():
        headings = list(_matches(formats.HEADINGS.get(name, ""), text))
        starts = [heading.start() for heading in headings]
        problems = []
        for match in _matches(form.problem, text):
            above = bisect(starts, match.start())
            problems.append(_problem((headings[above - 1].groupdict() if above else {}) | match.groupdict()))
        if category == "typecheck":  # a compiler's warnings are the linter's to count
            problems = [problem for problem in problems if not problem.message.startswith("warning")]
        stated = sum(int(number or 0) for match in _matches(form.summary, text) for number in match.groups())
        # Other tools word their summaries alike, so one counts only beside its own tool's problems.
        yield Reading(problems, max(len(problems), stated) if problems else 0)
    for section in _matches(formats.KNIP_SECTION, text):
        rows = text[section.end() + 1 :].split("\n")[: int(section[2])]
        yield Reading([_knip_problem(section[1], row.strip()) for row in rows], int(section[2]))


def _knip_problem(heading: str, row: str) -> Problem:
    fields = place.groupdict() if (place := _KNIP_PLACE.fullmatch(row)) else {"name": row}
    return _problem(fields | {"rule": heading, "message": fields["name"]})


def _problem(fields: dict[str, str]) -> Problem:
    message = ": ".join(filter(None, (fields.get("rule"), fields.get("message"))))
    return Problem(
        file=fields.get("file") or "",
        line=int(fields["line"]) if fields.get("line") else None,
        message=" ".join(message.split()),
        test=fields.get("test") or "",
    )


def _matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern, text, re.MULTILINE) if pattern else iter(())
