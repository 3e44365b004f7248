"""Gets the checks for some criteria: those of the last round, or new ones from a model."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from learnt.agents.headless.batch import Batch
from learnt.agents.headless.request import Request
from learnt.base import templates
from learnt.base.errors import LearntError
from learnt.base.files import read_text, write_atomically
from learnt.browser.serving import detect
from learnt.lessons.memory import Memory
from learnt.safety.untrusted import Untrusted
from learnt.shipping.qa.checks import Check, Checks, NoCheck

CHECKS = "checks.json"


class Saved(msgspec.Struct):
    criteria: list[str]
    checks: tuple[Check, ...]


def saved_in(folder: Path) -> Saved | None:
    try:
        return msgspec.json.decode(read_text(folder / CHECKS), type=Saved)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise LearntError(f"{folder / CHECKS} is not valid ({error})", "Correct or delete it.") from None


def checks_for(memory: Memory, batch: Batch, criteria: Sequence[str], folder: Path) -> tuple[Check, ...]:
    path, root = folder / CHECKS, memory.project.root
    if (saved := saved_in(folder)) and saved.criteria == list(criteria):
        return saved.checks
    numbered = "\n".join(f"{number}. {' '.join(text.split())}" for number, text in enumerate(criteria, 1))
    prompt = templates.render(
        "learnt.shipping.qa",
        "checks.md.jinja",
        criteria=Untrusted(numbered, "criteria", kind="REVIEW DATA").enveloped(),
        can_serve=bool(memory.settings.qa.start or detect(root)),
    )
    checks = batch.ask("QA checks", Request(prompt, Checks, root)).answer.checks
    if stray := [check.criterion for check in checks if check.criterion > len(criteria)]:
        raise LearntError(
            f"The model wrote a check for criterion {stray[0]}, which does not exist", "Try again."
        )
    if not all(isinstance(check, NoCheck) for check in checks):  # else a later round could never pass
        write_atomically(path, msgspec.json.format(msgspec.json.encode(Saved(list(criteria), checks))))
    return checks
