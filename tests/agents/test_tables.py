from learnt.agents.histories import HISTORIES
from learnt.agents.registry import AGENTS
from learnt.agents.skill_sources import LOADINGS
from learnt.agents.skills.shelves import SHELVES


def test_every_agent_is_in_every_table():
    assert list(AGENTS) == list(HISTORIES) == list(SHELVES) == list(LOADINGS)
