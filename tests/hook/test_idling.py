import subprocess
import sys

import pytest

from tests.support import processes
from tests.support.claude import write_transcript
from tests.support.driver import eventually, logged
from tests.support.events import typed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it finds processes through /proc")


def test_a_process_of_this_home_is_seen():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as waiting:
        assert eventually(processes.at_home) == [waiting.pid]


def test_no_process_is_left_once_a_turn_is_learned(learnt, repo):
    learnt.add("Keep prices in cents")
    transcript = write_transcript(repo, typed("No, use pnpm, never npm."))

    for event in ("SessionStart", "Stop", "SessionEnd"):
        learnt.hook(event, transcript.stem, transcript_path=transcript)

    eventually(lambda: not processes.at_home())
    assert any("pnpm" in text for text in learnt.texts())
    assert not logged()
