"""Triage as a step of a review: the bots' valid comments join its findings."""

import time

from learnt.agents.headless.batch import Batch
from learnt.forge.things import ForgeError
from learnt.lessons.memory import Memory
from learnt.store.reviews import Finding, Pass
from learnt.triage.classifying import REVIEWER
from learnt.triage.triaging import Triage


def bots_pass(memory: Memory, batch: Batch) -> tuple[Pass, list[Finding]]:
    """It never fails the review, and never passes for having found nothing when it could not look."""
    started = time.monotonic()
    try:
        triage = Triage(memory, batch)
    except ForgeError as error:
        return Pass(name=REVIEWER, state="skipped", reason=str(error)), []
    triage.classify()
    found = [item.verdict.finding for item in triage.items if item.verdict.finding]
    undecided = sum(item.verdict.tag == "unclassified" for item in triage.items)
    warnings = [f"{undecided} unclassified; see `learnt triage`."] if undecided else []
    seconds = round(time.monotonic() - started, 1)
    return Pass(
        name=REVIEWER,
        state="done",
        reason=" ".join(warnings + triage.warnings),
        hits=len(found),
        seconds=seconds,
    ), found
