"""Real mounts, since root ignores file modes."""

import json
import shutil
from contextlib import suppress

import pytest

from tests.support.driver import store
from tests.support.faults import mount, with_own_mounts

KEPT = "Keep prices in cents"
WRITES = [
    ("add", "Use pnpm, not npm"),
    ("checkpoint", "save", "Rounding", "--notes", "Floats drift. " * 600),
    ("timeline", "add", json.dumps({"skill": "rounding", "event": "completed"})),
]


@pytest.fixture(autouse=True)
def acknowledged(learnt):
    learnt.add(KEPT)
    learnt("checkpoint", "save", "Cart totals")


def assert_readable(learnt):
    assert KEPT in learnt.texts()
    assert [lesson["text"] for lesson in learnt("search", "prices")["lessons"]] == [KEPT]
    assert KEPT in learnt.run("export").out
    assert "Cart totals" in json.dumps(learnt("checkpoint", "list"))
    assert learnt("status")["project"]


def assert_refused_clearly(done):
    assert (done.code, done.err.count("\n")) == (1, 1), done
    assert "free space" in done.err, done.err


def lose_caches():
    for name in ("index.db", "brief.bin", "recaps.bin"):
        for path in store().rglob(name):
            path.unlink()


@pytest.mark.parametrize(("spare", "has_caches"), [(0, True), (0, False), (8192, True), (40960, False)])
def test_a_full_disk(learnt, tmp_path, spare, has_caches):
    def scenario():
        if not has_caches:
            lose_caches()
        copy = shutil.copytree(store(), tmp_path / "copy")
        mount("-t", "tmpfs", "-o", "size=2m", "tmpfs", store())
        shutil.copytree(copy, store(), dirs_exist_ok=True)
        with (store() / "ballast").open("wb", buffering=0) as ballast:
            with suppress(OSError):
                while ballast.write(bytes(4096)):
                    pass
            ballast.truncate(ballast.tell() - spare)

        refused = [(write, done) for write in WRITES if (done := learnt.run(*write)).code]
        assert refused
        for _, done in refused:
            assert_refused_clearly(done)
        assert_readable(learnt)

        (store() / "ballast").unlink()
        for write, _ in refused:
            learnt(*write)
        assert sorted(learnt.texts()) == [KEPT, "Use pnpm, not npm"]
        assert "Rounding" in json.dumps(learnt("checkpoint", "list"))
        assert '"rounding"' in json.dumps(learnt("timeline"))

    with_own_mounts(scenario)


@pytest.mark.parametrize("has_caches", [True, False])
def test_a_read_only_store(learnt, has_caches):
    def scenario():
        if not has_caches:
            lose_caches()
        mount("--bind", "-o", "ro", store(), store())
        assert_readable(learnt)
        for write in WRITES:
            assert_refused_clearly(learnt.run(*write))

    with_own_mounts(scenario)
