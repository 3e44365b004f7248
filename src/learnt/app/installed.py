"""Where hooks are installed, and for which agents."""

import shutil
import sysconfig
from pathlib import Path

from learnt.agents.protocol import Agent, Target
from learnt.agents.registry import AGENTS
from learnt.base.errors import LearntError
from learnt.lessons.memory import Memory


def installed_agents(memory: Memory) -> list[Agent]:
    targets = [target_for(memory, in_project=in_project) for in_project in (False, True)]
    return [agent for agent in AGENTS.values() if any(map(agent.setup.is_installed, targets))]


def target_for(memory: Memory, *, in_project: bool) -> Target:
    beside_python = Path(sysconfig.get_path("scripts"), "learnt-hook")
    hook = beside_python if beside_python.is_file() else shutil.which("learnt-hook")
    if hook is None:
        raise LearntError("The learnt-hook program was not found", "Reinstall learnt with uv or pipx.")
    return Target(Path(hook), memory.project.root if in_project else None)
