"""Whether each agent and editor is set up, and whether its hook works."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.agents.editors.rule_file import RuleFile
from learnt.agents.editors.table import EDITORS
from learnt.agents.histories import HISTORIES
from learnt.agents.hook_command import hook_command
from learnt.agents.protocol import Agent, Target
from learnt.app import editors, installing
from learnt.app.doctor.check import Check, fixable, modified
from learnt.app.installed import target_for
from learnt.app.receipts import Receipts
from learnt.base.errors import LearntError
from learnt.base.markers import CANARY_VARIABLE
from learnt.lessons.memory import Memory
from learnt.store import layout

_CANARY_SECONDS = 15
# A transcript is written after its hook; this much later, the hook was not called.
_SILENCE_SECONDS = 6 * 3600


def agent_checks(memory: Memory, agent: Agent) -> Iterator[Check]:
    targets = [target_for(memory, in_project=in_project) for in_project in (False, True)]
    try:
        ours = [each for each in targets if agent.setup.uninstall(each, []).changes]
    except LearntError as error:
        yield Check(agent.title, "problem", str(error))
        return
    if not ours and agent.setup.is_present():
        yield Check(agent.title, "warning", "it has no hooks", f"Run `learnt install --agent {agent.name}`.")
    for target in ours:
        yield _hook_check(memory, agent, target)


def editor_checks(memory: Memory) -> list[Check]:
    root = memory.project.root
    try:
        installed = [EDITORS[name] for name in editors.installed(memory).get(root, ()) if name in EDITORS]
        return [
            Check(each.title, "ok", "its rule file has learnt's block")
            if RuleFile(each, root).has_block
            else Check(
                each.title, "warning", "its block is gone", f"Run `learnt install --agent {each.name}`."
            )
            for each in installed
        ]
    except LearntError as error:
        return [Check("editors", "problem", str(error))]


def _hook_check(memory: Memory, agent: Agent, target: Target) -> Check:
    def reinstall() -> object:
        return installing.install(memory, [agent.name], in_project=bool(target.project), dry_run=False)

    if not agent.setup.is_installed(target):
        return Check(
            agent.title,
            "problem",
            "its hooks are stale or incomplete",
            "Run `learnt doctor --fix`.",
            reinstall,
        )
    for obstacle, remedy in agent.obstacles(target):
        return Check(agent.title, "problem", obstacle, remedy)
    if not _canary_returns(agent, target, memory.project.root):
        return Check(
            agent.title, "problem", "its hook did not answer a canary", "Reinstall learnt with uv or pipx."
        )
    if agent.setup.install(target, Receipts().get(Receipts.name(agent.name, target.project))).changes:
        return fixable(agent.title, "its MCP entry or a hook differs from what learnt installs", reinstall)
    heard = max(
        modified(memory.project.home / name) for name in (f"{layout.PULSES}/{agent.name}", layout.INSTALLS)
    )
    used = max(map(modified, HISTORIES[agent.name].transcripts()), default=0)
    if heard and used - heard > _SILENCE_SECONDS:
        remedy = "Restart it, and check that hooks are enabled in its settings."
        return Check(agent.title, "warning", "it has been used without calling its hooks", remedy)
    return Check(agent.title, "ok", "its hook answered a canary")


def _canary_returns(agent: Agent, target: Target, root: Path) -> bool:
    """Runs the very command that the agent runs."""
    with TemporaryDirectory(prefix="learnt-") as folder:
        canary = Path(folder, "canary")
        environment = os.environ | {CANARY_VARIABLE: str(canary), "LEARNT_OFF": "0"}
        # Not `shell=True`: on Windows that is cmd, which cannot read this command.
        command = [shutil.which("sh") or "/bin/sh", "-c", hook_command(target.hook, agent.name)]
        try:
            subprocess.run(command, input=b"{}", cwd=root, env=environment, timeout=_CANARY_SECONDS)
        except (FileNotFoundError, subprocess.TimeoutExpired):
            return False
        return canary.exists()
