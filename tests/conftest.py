from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from tests.rig.github import github  # noqa: F401 (a fixture)
from tests.rig.model import ScriptedModel
from tests.support.driver import Learnt
from tests.support.repositories import make_repository
from tests.support.workspace import bare_home

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path):
    """A new home folder and a bare environment, so that no test can touch the developer's own."""
    with bare_home(tmp_path.resolve() / "home") as folder:
        yield folder


@pytest.fixture
def repo(home):
    """A git repository with one commit."""
    return make_repository(home / "shop")


@pytest.fixture
def learnt(repo):
    """The command line, run in `repo`."""
    return Learnt(repo)


@pytest.fixture
def endpoint(tmp_path, monkeypatch):
    """The scripted model as the only one that learnt can ask: far quicker than through an agent."""
    with closing(ScriptedModel(tmp_path / "endpoint")) as model:
        monkeypatch.setenv("LEARNT_MODEL_ENDPOINT", f"{model.url}/v1")
        monkeypatch.setenv("LEARNT_MODEL_NAME", "small")
        monkeypatch.setenv("LEARNT_REVIEW_SECOND_AGENT", "none")
        yield model


# They start browsers, servers, `gh` or many processes.
_SLOW = (
    "faults/",
    "forge/",
    "promises/",
    "shipping/",
    "triage/test_triaging",
    "web/",
    "continuity/health/test_real",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(_SLOW):
            item.add_marker("slow")
