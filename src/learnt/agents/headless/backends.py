"""The table of backends, and the choice among them."""

import shutil

from learnt.agents.headless.backend import Backend
from learnt.agents.headless.claude import CLAUDE
from learnt.agents.headless.codex import CODEX
from learnt.agents.headless.endpoint import Endpoint
from learnt.agents.headless.gemini import GEMINI
from learnt.agents.headless.launch import program_path
from learnt.agents.headless.opencode import OPENCODE
from learnt.agents.headless.request import Cost, RunError
from learnt.base.settings import Model

AGENT_CLIS = {cli.program: cli for cli in (CLAUDE, CODEX, GEMINI, OPENCODE)}


def choose(settings: Model) -> Backend:
    if settings.agent in AGENT_CLIS:
        return AGENT_CLIS[settings.agent]
    if settings.agent == "endpoint" or settings.endpoint:
        return Endpoint(settings)
    for program, cli in AGENT_CLIS.items():
        if shutil.which(program):
            return cli
    next_step = f"Install one of {', '.join(AGENT_CLIS)}, or set `model.endpoint`."
    raise RunError("missing", "No agent is installed that could answer", next_step, Cost())


def require(settings: Model, *, to_edit: bool = False) -> Backend:
    """The chosen one, if it is there and can do the work. Ask before anything is made ready for it."""
    backend = choose(settings)
    if settings.agent in AGENT_CLIS:
        program_path(settings.agent)
    if to_edit and isinstance(backend, Endpoint):
        next_step = f"Set `model.agent` to one of {', '.join(AGENT_CLIS)}."
        raise RunError("missing", "An endpoint has no tools, so it cannot edit files", next_step, Cost())
    return backend
