import time

from learnt.app import authority
from learnt.base.errors import LearntError, StaleError, UsageError
from learnt.base.process import detach
from learnt.shipping.autoship import controls, runs
from learnt.shipping.autoship.phases import PHASES
from learnt.shipping.autoship.runs import RunFolder
from learnt.web.visit import Done, Page, Visit

_SECONDS_TO_START = 20


def listing(visit: Visit) -> Page:
    return Page("runs", {"runs": runs.every(visit.memory.project)[::-1], "phases": list(PHASES)})


def show(visit: Visit) -> Page:
    run = runs.find(visit.memory.project, visit.name)
    plan = RunFolder(visit.memory.project, run.id).plan()
    return Page("run", {"run": run, "plan": plan, "digest": runs.digest_of(plan), "phases": list(PHASES)})


def approve(visit: Visit) -> Done:
    """The command does it, in a process that outlives the dashboard."""
    project = visit.memory.project
    run, feedback = runs.find(project, visit.name), visit.text("feedback")
    folder = RunFolder(project, run.id)
    if run.state != "waiting" or visit.text("digest") != runs.digest_of(folder.plan()):
        raise StaleError("The run or its plan has changed since this page showed it", "Load it again.")
    if "feedback" in visit.given and not feedback:
        raise UsageError("The request for changes is empty", "Say what should change.")
    if not feedback:
        authority.require_user_for_run("accept", run.id)
    choice = f"--feedback={feedback}" if feedback else f"--plan-digest={visit.text('digest')}"
    command = detach("learnt", "-C", str(project.root), "autoship", "approve", run.id, choice)
    deadline = time.monotonic() + _SECONDS_TO_START
    while True:
        has_ended = command.poll() is not None
        if folder.read() != run:
            return Done("The plan is being revised." if feedback else "Approved.")
        if has_ended or time.monotonic() > deadline:
            raise LearntError("The run did not start", f"`learnt autoship approve {run.id}` says why.")
        time.sleep(0.05)


def abort(visit: Visit) -> Done:
    run = runs.find(visit.memory.project, visit.name)
    authority.require_user_for_run("abort", run.id)
    controls.abort(visit.memory.project, run.id)
    return Done("Aborted.")
