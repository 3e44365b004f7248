from pathlib import Path

import click

from learnt.base import git
from learnt.base.files import read_text
from learnt.cli import swarm_report
from learnt.cli.common import dry_run_option, here, json_option, progress, warn
from learnt.cli.delivery import max_cost_option, parallel_option, plan_file
from learnt.swarm import running, waves
from learnt.swarm.engine import Orders
from learnt.workshop import plan


@click.command()
@click.argument("path", metavar="PLAN", type=plan_file)
@parallel_option
@max_cost_option("`swarm.max_cost`")
@click.option("--temporal", metavar="ADDRESS", help="Build on the workers of this Temporal server.")
@dry_run_option
@json_option
def swarm(
    path: Path,
    parallel: int | None,
    max_cost: float | None,
    temporal: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """It builds on HEAD, onto a branch of its own. The same command resumes it; --dry-run shows the waves."""
    memory, whole = here(), plan.parse(read_text(path))
    project, settings = memory.project, memory.settings.swarm
    waves.of(whole)
    if dry_run:
        swarm_report.preview(memory, whole, as_json, is_local=not temporal)
        return
    at_once, crew = parallel or settings.parallel, None
    if temporal:
        from learnt.swarm.remote.crew import temporal_crew

        crew = temporal_crew(project, temporal, at_once, progress)
    is_dirty = any(project.root / name != path.resolve() for name in git.uncommitted_files(project.root))
    warnings = ["Your uncommitted changes are not part of it."] if is_dirty else []
    warn([*memory.config.warnings, *warnings])
    orders = Orders(whole, max_cost or settings.max_cost, settings.timeout, at_once, crew)
    swarm_report.conclude(memory, whole, running.run(project, orders, progress), as_json, warnings)
