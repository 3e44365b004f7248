"""The conversations that hooks have lately seen in a project."""

import time
from collections.abc import Iterator
from pathlib import Path

from learnt.agents.payload import text_at
from learnt.learning import transcripts
from learnt.store import layout, lines
from learnt.store.events import Event


def transcript_names(project_folder: Path, within_seconds: float) -> list[str]:
    """The most recently active first."""
    changed = {path: path.stat().st_mtime for path in (project_folder / layout.CONVERSATIONS).glob("*.jsonl")}
    recent = [path for path, moment in changed.items() if time.time() - moment < within_seconds]
    marks = (
        mark
        for path in sorted(recent, key=changed.__getitem__, reverse=True)
        for mark in lines.read_objects(path)
    )
    return list(dict.fromkeys(name for mark in marks if (name := text_at(mark, "transcript"))))


def prompts_in(name: str) -> Iterator[Event]:
    """Straight from the transcript: the learner has not seen the turn that is going on."""
    for transcript in transcripts.with_subagents(Path(name))[:1]:
        yield from (event for event in transcript.opening(None) if event.kind == "prompt")
