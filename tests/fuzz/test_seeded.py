import pytest

from tests.fuzz import PARSERS, stores
from tests.fuzz.inputs import Inputs


@pytest.mark.parametrize("name", PARSERS)
def test_the_property_holds_for_the_first_seeds(name, repo):
    for seed in range(2 if PARSERS[name] is stores.whole_store else 30):
        print(f"{name}:{seed}")
        PARSERS[name](Inputs(seed, repo, long=False))
