from pathlib import Path

import click

from learnt.base.errors import UsageError
from learnt.cli.common import here, json_option, progress, respond, warn
from learnt.shipping.recording import recorder
from learnt.shipping.recording import script as scripts


@click.command()
@click.option("--run", "run_id", metavar="ID", help="Take the steps of this autoship run.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write here, and not beside QA's evidence.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be recorded; start and write nothing.")
@json_option
def record(run_id: str | None, output: Path | None, dry_run: bool, as_json: bool) -> None:
    """They are those of this branch's last QA, and no model is asked. It needs Chromium and ffmpeg."""
    if output and output.suffix.lower() in (".mp4", ".gif") and not output.is_dir():
        raise UsageError("--output takes a folder, since there are two files", "Give one such as docs/demo.")
    memory = here()
    warn(memory.config.warnings)
    script = scripts.of_branch(memory.project) if run_id is None else scripts.of_run(memory.project, run_id)
    files, steps = recorder.paths(script, output), sum(len(scene.steps) for scene in script.scenes)
    data = {"files": files, "tree": script.tree, "steps": steps, "seconds": None, "captions": None}
    heading = f"Would record {steps} steps into:"
    if not dry_run:
        made = recorder.record(script, memory.settings, output, progress)
        data |= {"seconds": made.seconds, "captions": made.captions}
        heading = f"Recorded {steps} steps, {made.seconds:g} s:"
    respond(as_json, data, [heading, *map(str, files)])
