"""The phases, and where each result leads."""

from collections.abc import Callable
from typing import NamedTuple

from learnt.shipping.autoship import finishing, gates, making, planning
from learnt.shipping.autoship.context import Context, Result
from learnt.store.runs import Phase


class Step(NamedTuple):
    work: Callable[[Context], Result]
    leads_to: dict[Result, Phase]


# `returned`: with problems to mend. `changed`: the tree is a new one, which has passed no gate.
PHASES: dict[Phase, Step] = {
    "office-hours": Step(planning.office_hours, {"passed": "plan"}),
    "plan": Step(planning.plan, {"passed": "approval"}),
    "approval": Step(planning.approval, {"passed": "set-up", "waiting": "approval"}),
    "set-up": Step(making.set_up, {"passed": "build"}),
    "build": Step(making.build, {"passed": "health", "returned": "build"}),
    "health": Step(gates.health, {"passed": "review", "returned": "build"}),
    "review": Step(gates.review, {"passed": "qa", "returned": "build", "changed": "health"}),
    "qa": Step(gates.qa, {"passed": "ship", "returned": "build"}),
    "ship": Step(finishing.ship, {"passed": "archive", "changed": "health"}),
    "archive": Step(finishing.archive, {}),
}
GATES: tuple[Phase, ...] = ("health", "review", "qa")
AFTER_BUILD: tuple[Phase, ...] = (*GATES, "ship")
NEED_APPROVAL: tuple[Phase, ...] = ("set-up", "build", *AFTER_BUILD)
