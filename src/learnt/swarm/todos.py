"""Approved todos as a swarm, one workstream each."""

from collections.abc import Sequence

from learnt.workshop import plan
from learnt.workshop.plan import Plan
from learnt.workshop.todos.backlog import Todo


def plan_for(todos: Sequence[Todo]) -> tuple[Plan, dict[str, str]]:
    """Their words are a model's or a file's, so they go beside the plan and not into it."""
    files = {f"todo {each.id}": each.files for each in todos}
    return plan.for_material("Resolve todos", files), {f"todo {each.id}": each.text for each in todos}
