"""The process in which a worker makes one attempt, with the team's lessons brought up to date first."""

import sys
from pathlib import Path

from learnt.app import sharing
from learnt.base import git
from learnt.base.errors import LearntError
from learnt.exchange.team import ledger, sources
from learnt.lessons.memory import Memory
from learnt.safety.redaction import redact
from learnt.swarm.remote import attempt, messages

# -P: the current folder is a user's checkout, whose files must not shadow our imports.
COMMAND = (sys.executable, "-P", "-m", "learnt.app.worker_attempt")
_UNTRUSTED = (
    "A worker follows only the shared lessons that were accepted there. "
    "Run `learnt share --trust-default-branch` in its clone."
)


def main(folder: Path) -> int:
    try:
        memory = Memory.at(Path.cwd())
        order = messages.read_order((folder / attempt.ORDER).read_text(encoding="utf-8"))
        outcome = attempt.run(memory.project, order, lambda: _take_lessons(memory, order.base), _say)
    except (LearntError, OSError) as error:
        _say(redact(str(error)))
        (folder / attempt.ERROR).write_text(redact(str(error)), encoding="utf-8")
        return 1
    (folder / attempt.OUTCOME).write_text(messages.encode(outcome), encoding="utf-8")
    return 0


def _take_lessons(memory: Memory, base: str) -> list[str]:
    notes = sharing.notice(memory)
    is_shared = git.ask(memory.project.root, "ls-tree", base, "--", str(sources.FOLDER))
    return [*notes, _UNTRUSTED] if is_shared and not ledger.load(memory.project.folder).trusted else notes


def _say(words: str) -> None:
    print("".join(filter(str.isprintable, words)), file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
