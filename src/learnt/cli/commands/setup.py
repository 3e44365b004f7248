from collections import Counter
from collections.abc import Iterator

import click

from learnt.app import installing, mining, replaying
from learnt.app import learn as learning
from learnt.base.wording import counted
from learnt.cli.commands.learn import learn_with_progress, report_data, report_lines
from learnt.cli.commands.replay import replay_data, replay_lines
from learnt.cli.common import dry_run_option, has_terminal, here, json_option, respond
from learnt.cli.mined import mined_data, mined_lines
from learnt.cli.offer import Offer

agent_option = click.option(
    "--agent",
    "agents",
    type=click.Choice(installing.NAMES),
    multiple=True,
    help="Only this agent or editor; repeatable. Editors get files in the work tree, and only if named.",
)
project_option = click.option(
    "--project", "in_project", is_flag=True, help="This project's agent settings instead of your own."
)


@click.command()
@agent_option
@project_option
@click.option("--all-projects", is_flag=True, help="Learn in every project that you have history for.")
@dry_run_option
@json_option
def init(agents: tuple[str, ...], in_project: bool, all_projects: bool, dry_run: bool, as_json: bool) -> None:
    """The same as `learnt install`, `learnt learn` and `learnt learn --git`, then a replay.

    It also offers to import what other tools know about this project.
    """
    memory = here()
    changed = installing.install(memory, agents, in_project=in_project, dry_run=dry_run)
    report = learn_with_progress(learning.plan(memory, (), all_projects=all_projects), dry_run=dry_run)
    replayed = replaying.replay_transcripts(memory, ()) if dry_run else replaying.replay_latest(memory)
    lines = [*_installed(changed, dry_run), *report_lines(report)]
    mined = mining.mine_if_readable(memory, dry_run=dry_run)
    lines += ["", *mined_lines(mined)]
    report.lessons |= {lesson.id: lesson for lesson in mined.lessons}
    if replayed.conversations > 1:
        lines += ["", *replay_lines(replayed)]
    offer = Offer.find(memory)
    asks = has_terminal() and not (dry_run or as_json)
    figures = {"replay": replay_data(replayed), "git": mined_data(mined), "importable": offer.count}
    respond(
        as_json, _data(changed) | report_data(report) | figures, lines if asks else [*lines, *offer.lines()]
    )
    if asks:
        offer.ask(memory)


@click.command()
@agent_option
@project_option
@dry_run_option
@json_option
def install(agents: tuple[str, ...], in_project: bool, dry_run: bool, as_json: bool) -> None:
    """Your other settings and hooks stay as they are."""
    changed = installing.install(here(), agents, in_project=in_project, dry_run=dry_run)
    respond(as_json, _data(changed), _installed(changed, dry_run))


@click.command()
@agent_option
@project_option
@dry_run_option
@json_option
def uninstall(agents: tuple[str, ...], in_project: bool, dry_run: bool, as_json: bool) -> None:
    """Your lessons are kept."""
    changed = installing.uninstall(here(), agents, in_project=in_project, dry_run=dry_run)
    places = [f"  {place}" for place in _places(changed)]
    title = f"{'Would take' if dry_run else 'Took'} learnt out of:"
    lines = [title, *places] if places else ["There was nothing to take out."]
    respond(as_json, _data(changed), [*lines, *changed.advice])


def _data(changed: installing.Changed) -> dict[str, object]:
    return {
        "agents": [agent.name for agent in changed.agents],
        "files": changed.files,
        "advice": changed.advice,
    }


def _installed(changed: installing.Changed, dry_run: bool) -> Iterator[str]:
    titles = ", ".join(agent.title for agent in changed.agents)
    if not changed.files:
        yield f"Already installed for {titles}."
    else:
        yield f"{'Would install' if dry_run else 'Installed'} for {titles}:"
        yield from (f"  {place}" for place in _places(changed))
    yield from changed.advice


def _places(changed: installing.Changed) -> Iterator[str]:
    """A line for each file, but only one for all the slash commands in a folder."""
    in_folders = Counter(changed.commands.values())
    yield from (str(path) for path in changed.files if path not in changed.commands)
    for folder, count in in_folders.items():
        yield f"{folder} ({counted(count, 'learnt-* command')})"
