"""A health run as text."""

from collections.abc import Iterator, Mapping, Sequence

import click

from learnt.cli.render import bold, dim, plain
from learnt.continuity.health import scoring
from learnt.continuity.health.report import Check, Report, Result
from learnt.store.health import HealthRecord

_SHOWN = 5
_WHOLE = 10_000
_COLOURS = {"clean": "green", "warning": "yellow", "needs work": "yellow", "critical": "red"}


def progress(check: Check, result: Result | None) -> None:
    news = f"{result.state} in {result.seconds:.1f} s" if result else "started"
    click.echo(dim(f"{check.category}: {_command(check)} {news}"), err=True)


def planned_lines(checks: Sequence[Check]) -> Iterator[str]:
    yield "Would run:" if checks else "No check would run."
    yield from (f"  {check.category:<10}{_command(check, _WHOLE)}" for check in checks)


def lines(
    report: Report, trend: Sequence[HealthRecord], drops: Mapping[str, tuple[float, float]]
) -> Iterator[str]:
    record = report.record
    if record.partial and not report.results:
        yield "No change needs a check."
        return
    if record.score is None:
        yield "No check ran. Name your commands under [health.commands] in .learnt/config.toml."
    else:
        label = scoring.label(record.score)
        scope = " (changed packages only)" if record.partial else ""
        yield f"{bold(f'Health {record.score:.1f}/10')} {click.style(label, fg=_COLOURS[label])}{scope}"
    for name, score in record.categories.items():
        rows = [f"{_command(result.check)}  {dim(_outcome(result))}" for result in report.of(name)]
        first, *rest = rows or [dim("skipped: no tool was found")]
        yield f"  {name:<10}{'-' if score is None else f'{score:g}':>2}  {first}"
        yield from (" " * 16 + row for row in rest)
    if len(trend) > 1:
        yield "\nTrend: " + " ".join(f"{each.score:.1f}" for each in trend)
    if drops:
        yield "Fell: " + ", ".join(f"{name} from {then:g} to {now:g}" for name, (then, now) in drops.items())
    for rank, name in enumerate(scoring.fixes(record), start=1):
        gain = (scoring.overall(record.categories | {name: 10}) or 0) - (record.score or 0)
        yield f"\n{bold(f'{rank}. Fix {name}')} for +{gain:.1f}"
        yield from (f"   {plain(line)}" for line in _details(report.of(name)))


def _details(results: Sequence[Result]) -> Iterator[str]:
    problems = [problem for result in results for problem in result.problems][:_SHOWN]
    yield from map(str, problems)
    if (more := sum(result.count for result in results) - len(problems)) > 0:
        yield f"and {more} more"
    for result in results:
        if result.has_failed and not result.problems:
            yield from [line for line in result.output.splitlines() if line.strip()][-_SHOWN:]


def _command(check: Check, longest: int = 60) -> str:
    return plain(check.command, longest) + ("" if check.folder == "." else f" (in {plain(check.folder)})")


def _outcome(result: Result) -> str:
    if result.state == "passed" and result.tests_passed:
        return f"{result.tests_passed} passed"
    return plain(": ".join(filter(None, (result.state, result.reason))))
