"""A health run's failures, named so that they can be compared with the base's and the last round's."""

from collections import Counter
from collections.abc import Collection, Iterator

from learnt.continuity.health.report import Report, Result
from learnt.store import layout

_MOST_PER_CHECK = 30
_OUTPUT = 2000  # characters
ON_THE_BASE = " (already so on the base)"


def of(report: Report) -> dict[str, str]:
    """By a key that leaves out line numbers and times."""
    return {key: text for result in report.results for key, text in _of_check(result).items()}


def described(report: Report, baseline: Collection[str]) -> Iterator[str]:
    for result in (each for each in report.results if _of_check(each)):
        problems = sorted(_of_check(result).items(), key=lambda problem: problem[0] in baseline)
        lines = [f"- {text}{ON_THE_BASE * (key in baseline)}" for key, text in problems[:_MOST_PER_CHECK]]
        yield "\n".join([f"`{result.check.command}` {result.state}:", *lines, result.output[-_OUTPUT:]])


def _of_check(result: Result) -> dict[str, str]:
    check, seen = result.check, Counter[str]()
    found = {}
    for problem in result.problems:
        name = f"{check.category} {check.folder} {problem.test or (problem.file, problem.message)}"
        seen[name] += 1
        found[layout.digest(f"{name} {seen[name]}", 5)] = str(problem)
    if result.has_failed and not found:
        return {layout.digest(f"{check.category} {check.folder} {result.reason}", 5): result.reason}
    return found
