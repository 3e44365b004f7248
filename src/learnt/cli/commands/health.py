import click
import msgspec

from learnt.base import git, snapshots
from learnt.base.errors import LearntError
from learnt.cli import health as rendering
from learnt.cli.common import dry_run_option, here, json_option, respond, warn
from learnt.cli.options import Number
from learnt.cli.render import plain
from learnt.continuity.health import history, scoring
from learnt.continuity.health.measuring import measure, planned
from learnt.store.health import CATEGORIES, HealthRecord

_TREND_RUNS = 10


@click.command()
@click.option(
    "--min",
    "minimum",
    type=Number(0, 10),
    metavar="SCORE",
    help="Fail below this score, when a test fails, and when nothing ran.",
)
@click.option("--changed", is_flag=True, help="Check only the packages that this branch affects.")
@click.option("--base", metavar="REF", help="What --changed compares with; by default the main branch.")
@dry_run_option
@json_option
def health(minimum: float | None, changed: bool, base: str | None, dry_run: bool, as_json: bool) -> None:
    """Tests, types, lint, dead code and shell scripts. This runs the repository's code.

    --dry-run lists the commands instead.
    """
    memory = here()
    root = memory.project.root
    warn(memory.config.warnings)
    since = base or (git.default_base(root) if changed else None)
    if dry_run:
        checks, warnings = planned(root, memory.config, since, snapshots.tree(root) if since else "")
        plan = {"score": None, "categories": dict.fromkeys(CATEGORIES), "checks": checks}
        respond(as_json, plan | {"warnings": warnings}, rendering.planned_lines(checks))
        warn(map(plain, warnings))
        return
    earlier = history.read(memory.project)
    report = measure(memory, changed_since=since, on_progress=rendering.progress)
    record = report.record
    trend = [each for each in (*earlier, record) if each.score is not None and not each.partial][
        -_TREND_RUNS:
    ]
    drops = scoring.drops(record, earlier)
    reasons = [] if minimum is None else scoring.gate(report, minimum)
    data = _data(record) | {
        "results": report.results,
        "changed_meanwhile": report.changed_meanwhile,
        "trend": [*map(_data, trend)],
        "drops": drops,
        "fixes": scoring.fixes(record),
        "warnings": [*memory.config.warnings, *report.warnings],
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


def _data(record: HealthRecord) -> dict[str, object]:
    fields = msgspec.structs.asdict(record)
    fields["seconds"] = fields.pop("duration_s")
    del fields["v"]
    return fields
