"""Which agent builds a workstream, and why."""

import re
import shutil
from typing import NamedTuple

from learnt.base.settings import Routes
from learnt.workshop.plan import Workstream

# Without a `Kind:`, every item has to read like one kind.
_WORDS = {
    "tests": r"^(?:(?:add|write|generate) (?:\w+ ){0,2}(?:tests?|specs?)\b|test\b|cover\b)",
    "refactor": r"^(?:rename|move|extract|inline|reformat|replace (?:all|every))\b",
    "boilerplate": r"\b(?:boilerplate|scaffold\w*|skeleton|stubs?)\b",
}
_KINDS = {"tests": "test", "refactor": "refactor", "boilerplate": "boilerplate"}


class Route(NamedTuple):
    agent: str  # empty for the main one
    reason: str


def route(stream: Workstream, routes: Routes, *, is_local: bool = True) -> Route:
    kind = _kind(stream)
    agent, because = getattr(routes, kind), f"its kind is {kind}"
    if agent == "main":
        return Route("", because)
    if is_local and not shutil.which(agent):
        return Route("", f"{because}, but {agent} is not installed")
    return Route(agent, f"{because} (swarm.routes.{kind})")


def _kind(stream: Workstream) -> str:
    if stream.kind:
        return next((kind for kind, word in _KINDS.items() if word in stream.kind), "feature")
    fitting = (
        kind for kind, words in _WORDS.items() if all(re.search(words, item.lower()) for item in stream.items)
    )
    return next(fitting, "feature")
