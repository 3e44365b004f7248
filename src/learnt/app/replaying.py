"""`learnt replay`, and the summary of it that ends `init`."""

from collections.abc import Sequence
from pathlib import Path

from learnt.app import learn
from learnt.learning import history
from learnt.learning.learner import Learner
from learnt.learning.replay import Replay, replay
from learnt.lessons.memory import Memory

# Keeps the summary at the end of `init` quick on a long history.
CONVERSATIONS_IN_SUMMARY = 200


def replay_transcripts(memory: Memory, paths: Sequence[Path]) -> Replay:
    """In a temporary store: the real one is neither read nor changed."""
    (work,) = learn.plan(memory, paths)
    with memory.rehearsal(blank=True) as blank:
        Learner(blank, detectors=()).run(work.transcripts)
        return replay(blank, history.in_order(blank.project.folder))


def replay_latest(memory: Memory) -> Replay:
    with memory.rehearsal(blank=True) as blank:
        return replay(blank, history.in_order(memory.project.folder, CONVERSATIONS_IN_SUMMARY))
