"""The checkpoint that nobody writes: made from a conversation's events and git, with no model."""

from collections.abc import Sequence
from pathlib import Path

from learnt.base import git
from learnt.base.clock import now
from learnt.continuity.checkpoints.document import Checkpoint
from learnt.reflex.delivery import one_line
from learnt.store.events import Event

_LONGEST_TITLE = 80
_LONGEST_QUOTE = 400
_MOST_ITEMS = 5
_SHORTEST_REQUEST = 16  # "yes" and "go on" say nothing of the work


def built_from(
    events: Sequence[Event], root: Path, files: Sequence[str], branch: str, tip: str
) -> Checkpoint:
    own = [event for event in events if not event.subagent]
    prompts = [event.text for event in own if event.kind == "prompt"]
    requests = [text for text in prompts if len(text) >= _SHORTEST_REQUEST] or prompts
    replies = [event.text for event in own if event.kind == "reply"]
    quotes = {"Last request": requests[1:], "The agent last said": replies}
    if requests and len(requests[0]) > _LONGEST_TITLE:
        quotes = {"First request": requests[:1]} | quotes
    since = events[0].ts.isoformat(timespec="seconds")
    commits = git.ask(root, "log", f"--since={since}", f"-{_MOST_ITEMS}", "--format=%h %s", tip, "--")
    return Checkpoint(
        title=one_line(requests[0], _LONGEST_TITLE) if requests else "untitled",
        branch=branch,
        ts=now(),
        commit=git.ask(root, "rev-parse", "--verify", tip),
        files=tuple(files),
        summary="\n\n".join(
            f"{label}: {one_line(texts[-1], _LONGEST_QUOTE)}" for label, texts in quotes.items() if texts
        ),
        decisions=tuple(f"Approved the plan: {event.plan}" for event in own if _approves(event))[
            -_MOST_ITEMS:
        ],
        remaining=tuple(f"`{command}` failed when it last ran" for command in _failing(events)),
        notes="".join(f"- Committed {line}\n" for line in commits.splitlines()),
        automatic=True,
        conversation=events[0].conversation,
    )


def _approves(event: Event) -> bool:
    return bool(event.plan) and event.result == "ok"


def _failing(events: Sequence[Event]) -> list[str]:
    """Only since the last edit: an earlier failure may well be mended."""
    results: dict[str, str | None] = {}
    for event in events:
        if event.tool == "edit":
            results.clear()
        elif event.tool == "shell":
            results[one_line(event.command, _LONGEST_TITLE)] = event.result
    return [command for command, result in results.items() if result == "failed"][-_MOST_ITEMS:]
