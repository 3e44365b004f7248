"""What a release offered and stored holds in every later one. Each folder here is one release's."""

import json
import shutil
from pathlib import Path

import pytest

from learnt.continuity.health import history
from learnt.store import projects
from tests.promises import tour
from tests.support.driver import store
from tests.support.repositories import commit, git

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.txt"))


def test_every_interface_that_was_offered_is_still_there(repo, endpoint, github):
    promised = {line for release in RELEASES for line in (release / "interface.txt").read_text().splitlines()}

    offered = {*tour.declared(), *tour.walk(repo, endpoint, github)}

    assert promised
    assert sorted(promised - offered) == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_releases_store_opens_whole(learnt, repo, release):
    shutil.copytree(release / "store", store())
    git(repo, "remote", "add", "origin", tour.REMOTE)
    git(repo, "switch", "--quiet", "--create", "feat/cart")
    commit(repo, {"TODOS.md": "- [ ] Add a logo\n"})

    found = tour.contents(learnt)

    for command, rows in json.loads((release / "contents.json").read_text(encoding="utf-8")).items():
        assert rows, command
        assert len(found[command]) == len(rows), command
        assert [row for row in rows if not any(holds(each, row) for each in found[command])] == [], command
    assert [record.score for record in history.read(projects.resolve(repo))] == [10]
    assert learnt("status")["warnings"] == []


def holds(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then
