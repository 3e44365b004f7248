"""What each tool prints. A new tool is one row.

`make lint` does not say which tools it runs, so all rows of a kind are tried on every output.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    # One match per problem, with some of the groups file, line, message and test.
    problem: str = ""
    # A test runner's tally, as "3 passed, 1 failed"; or a checker's own count, in the groups it has.
    summary: str = ""
    # For a runner without a tally: one match per test.
    passing: str = ""


_FILE = r"(?P<file>[^\s:][^:\n]*?)"
_LINE = r"(?P<line>\d{1,9})"

TEST_RUNNERS = {
    "pytest": Format(
        r"^(?:FAILED|ERROR) (?P<test>(?P<file>[^:\n]+?\.py)(?:::[^\s\[]+(?:\[.*?\])?)?)"
        r"(?: - (?P<message>.*))?$",
        r"^(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+s\b",
    ),
    "vitest": Format(
        r"^ FAIL +(?P<test>(?:\|.+?\| )?(?P<file>\S+).*)\n(?P<message>\w.*)?", r"^ +Tests  (.+)$"
    ),
    "jest": Format(r"^  ● (?!Console$)(?P<test>.+)\n\n +(?P<message>.*)", r"^Tests: +(.+)$"),
    "go": Format(r"^--- FAIL: (?P<test>\S+)", passing=r"^--- PASS: "),
    "cargo": Format(r"^test (?P<test>.+) \.\.\. FAILED$", r"^test result: \w+\. (.+)$"),
    "rspec": Format(
        r"^rspec '?(?P<file>.+?)(?::" + _LINE + r"|\[[\d:]+\])'? # (?P<test>.+)$", r"^(\d+ examples?, .+)$"
    ),
}

CHECKERS = {
    # mypy, vulture, go vet, staticcheck, RuboCop, flake8, and whatever else prints file:line: message
    "plain": Format(
        r"^(?:vet: )?(?P<file>[^\s:][^:\n]*\.\w+|\./[^:\n]+|[\w./-]*[A-Za-z]):" + _LINE + r"(?::\d+)?: "
        r"(?!note: (?!.*\[SC\d+\]$))(?P<message>.+)$"
    ),
    "ruff, rustc and clippy": Format(rf"^(?!note|help)(?P<message>\w.*)\n *--> {_FILE}:{_LINE}:\d+$"),
    "ruff format": Format(r"^(?P<message>Would reformat): (?P<file>.+)$"),
    "pyright": Format(rf"^  {_FILE}:{_LINE}:\d+ - (?P<message>(?:error|warning): .+)$"),
    "tsc": Format(rf"^(?:{_FILE}[(:]{_LINE}[,:]\d+(?:\):| -) )?error (?P<message>TS\d+: .+)$"),
    "biome": Format(
        rf"^{_FILE}(?::{_LINE}:\d+)? (?P<rule>[\w/]+)(?: +FIXABLE)? +━+\n\s*[×!✖⚠] (?P<message>.+)$",
        r"^Found (\d+) errors?\.\n(?:Found (\d+) warnings?\.)?|^Found (\d+) warnings?\.",
    ),
    "shellcheck": Format(r"^ *\^[-^]* (?P<message>SC\d+ .+)$"),
    "eslint": Format(rf"^ +{_LINE}:\d+ +(?P<message>(?:error|warning) .+)$"),
}

# These name the file once, above its problems.
HEADINGS = {"shellcheck": rf"^In (?P<file>.+) line {_LINE}:$", "eslint": r"^(?P<file>(?:/|\w:\\).+)$"}

# Knip lists its findings under headings that count them.
KNIP_SECTION = r"^((?:Unused|Unlisted|Unresolved|Duplicate|Referenced) [\w ]+) \((\d+)\)$"

COVERAGE = (
    r"^TOTAL +(?:\d+ +)+(\d+(?:\.\d+)?)%$",  # coverage.py
    r"^All files *\| *(\d+(?:\.\d+)?) ",  # Jest and Vitest
)
NO_TESTS = r"^No tests? (?:files )?found|^(?:=+ )?no tests ran in|^Ran 0 tests|\[no test files\]$"
MISSING_TOOL = (
    r"^(?:\S*sh|make(?:\[\d+\])?): (?:(?:line )?\d+: )?(.+): "
    r"(?:(?:command )?not found|No such file or directory)$",
    r"^bundler: command not found: (\S+)",
    r"^error: (?:Failed to spawn|no such command): `(.+?)`",
    r"^error: '(.+?)' is not installed",
    r"^\S*python[\d.]*: No module named (\S+)",
    r"^Command not found: (\S+)",
)
