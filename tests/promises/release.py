"""Writes a release's folder."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from learnt.base.clock import now
from tests.promises import keeping, readings, shapes
from tests.promises.declarations import declared
from tests.promises.tour import Tour
from tests.rig.github import MockGitHub
from tests.rig.model import ScriptedModel
from tests.rig.sandbox import Sandbox
from tests.support.workspace import workspace


def keep_promises(target):
    target.mkdir()
    (target / "answers.json").write_text(shapes.describe(_toured(target)))
    (target / "declarations.txt").write_text("\n".join(sorted(set(declared()))) + "\n")
    moment = now()
    found = _read(target, moment)
    unproved = [name for name in found if _read(target, moment, without=name)[name] == found[name]]
    assert not unproved, f"These read the same without their files: {unproved}"
    refused = {name: reading for name, reading in found.items() if str(reading).startswith(readings.REFUSED)}
    assert not refused, refused
    (target / "readings.json").write_text(shapes.by_line({"at": moment.isoformat()} | found) + "\n")


def _toured(target):
    with (
        workspace() as repo,
        tempfile.TemporaryDirectory() as folder,
        closing(MockGitHub(Path(folder))) as github,
        closing(ScriptedModel(repo.parents[1] / "endpoint")) as endpoint,
        closing(Sandbox(repo.parent)) as sandbox,
    ):
        os.environ.update(github.environment, LEARNT_REVIEW_SECOND_AGENT="none")
        os.environ.update(LEARNT_MODEL_ENDPOINT=f"{endpoint.url}/v1", LEARNT_MODEL_NAME="small")
        return Tour(repo, endpoint, github, sandbox).walk(lambda: keeping.keep(repo.parent, target))


def _read(release, moment, without=None):
    with workspace() as repo, keeping.back_at(moment):
        keeping.restore(release, repo)
        for path in readings.files_for(without, repo.parent) if without else ():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return readings.read_back(repo, without and [without])
