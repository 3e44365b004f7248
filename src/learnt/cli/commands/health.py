import math

import click
import msgspec

from learnt.base import git
from learnt.base.errors import LearntError, UsageError
from learnt.cli import health as rendering
from learnt.cli.common import here, json_option, respond, warn
from learnt.cli.render import plain
from learnt.continuity.health import history, scoring
from learnt.continuity.health.measuring import measure

_TREND_RUNS = 10


@click.command()
@click.option(
    "--min",
    "minimum",
    type=click.FloatRange(0, 10),
    metavar="SCORE",
    help="Fail below this score, when a test fails, and when nothing ran.",
)
@click.option("--changed", is_flag=True, help="Check only the packages that this branch affects.")
@click.option("--base", metavar="REF", help="What --changed compares with; by default the main branch.")
@json_option
def health(minimum: float | None, changed: bool, base: str | None, as_json: bool) -> None:
    """Tests, types, lint, dead code and shell scripts. This runs the repository's code."""
    if minimum is not None and math.isnan(minimum):
        raise UsageError("--min takes a number from 0 to 10")
    memory = here()
    warn(memory.config.warnings)
    since = base or (git.default_base(memory.project.root) if changed else None)
    earlier = history.read(memory.project)
    report = measure(memory, changed_since=since, on_progress=rendering.progress)
    record = report.record
    trend = [each for each in (*earlier, record) if each.score is not None and not each.partial][
        -_TREND_RUNS:
    ]
    drops = scoring.drops(record, earlier)
    reasons = [] if minimum is None else scoring.gate(report, minimum)
    data = msgspec.structs.asdict(record) | {
        "results": report.results,
        "changed_meanwhile": report.changed_meanwhile,
        "trend": trend,
        "drops": drops,
        "fixes": scoring.fixes(record),
        "gate": None if minimum is None else {"minimum": minimum, "passed": not reasons, "reasons": reasons},
    }
    respond(as_json, data, rendering.lines(report, trend, drops))
    warn(map(plain, report.warnings))
    if reasons:
        raise LearntError(plain(f"The gate failed: {'; '.join(reasons)}", 1000))
    if report.changed_meanwhile:
        warn(
            [f"{plain(report.changed_meanwhile[0])} changed during the run, so the result is tied to no tree"]
        )
