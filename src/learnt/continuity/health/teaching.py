"""Turns the commands that worked into lessons."""

import shlex
from collections.abc import Iterator

from learnt.continuity.health.report import Report
from learnt.lessons.proposal import Proposal
from learnt.store import layout
from learnt.store.records import Evidence

_JOBS = {
    "test": "run the tests",
    "typecheck": "check types",
    "lint": "lint the code",
    "deadcode": "find unused code",
    "shell": "check shell scripts",
}
_LONGEST_COMMAND = 200
_MOST_PER_CATEGORY = 3  # a lesson for each package of a workspace would be noise


def proposals(report: Report) -> Iterator[Proposal]:
    moment = report.record.ts
    for result in report.results:
        check = result.check
        command = (
            check.command if check.folder == "." else f"cd {shlex.quote(check.folder)} && {check.command}"
        )
        has_worked = result.state == "passed" or (result.state == "failed" and result.count > 0)
        # A variable holds for one run, and a list of scripts only until the next is added.
        is_lasting = check.origin in ("user", "repository") or (
            check.origin == "detected" and check.category != "shell"
        )
        is_brief = len(command) <= _LONGEST_COMMAND and len(report.of(check.category)) <= _MOST_PER_CATEGORY
        if not (has_worked and is_lasting and is_brief):
            continue
        # Words that came with a clone get no evidence either, so that repeated runs never activate them.
        is_trusted = check.origin != "repository" and check.folder == "."
        sighting = Evidence(conversation=f"health-{moment:%Y-%m-%d}", ts=moment, quote=command)
        yield Proposal(
            text=f"To {_JOBS[check.category]}, use `{command}`.",
            trigger=f"when you {_JOBS[check.category]}",
            type="operational",
            source="observed",
            domain="testing" if check.category == "test" else "workflow",
            certain=is_trusted,
            signature=f"health:{check.category}:{layout.digest(command)}",
            evidence=(sighting,) if is_trusted else (),
        )
