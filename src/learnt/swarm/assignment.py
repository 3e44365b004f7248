"""One workstream's order and its result. Both are plain data, so that they can go to another machine."""

from collections.abc import Callable, Sequence

from msgspec import Struct


class Assignment(Struct, kw_only=True, frozen=True):
    swarm: str
    stream: str  # its name in the plan
    plan: str
    start: str  # the commit to build on
    base: str  # the commit whose settings and shared guards hold
    branch: str
    agent: str = ""  # preferred, where it is installed; empty for the main one
    handover: str = ""  # the checkpoints of the workstreams that it needs
    material: str = ""  # untrusted words that say what to mend
    dollars: float
    seconds: float


class Delivery(Struct, kw_only=True, frozen=True):
    error: str = ""  # without one, the work is committed on the assignment's branch
    summary: str = ""
    agent: str | None = None  # that built it, which is the main one where the preferred is missing
    dollars: float = 0
    warnings: tuple[str, ...] = ()
    discoveries: tuple[str, ...] = ()


# Builds a wave, and reports each delivery as it comes, from any thread.
OnDelivery = Callable[[Assignment, Delivery], None]
Crew = Callable[[Sequence[Assignment], OnDelivery], None]
