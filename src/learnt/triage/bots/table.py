"""The review bots. To add one, add a row."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from learnt.forge.things import Comment
from learnt.triage.bots import listed
from learnt.triage.bots.markup import Section


@dataclass(frozen=True)
class Bot:
    name: str
    title: str
    logins: tuple[str, ...]  # in lower case, without `[bot]`
    # The findings in a review body or a top-level comment that no line comment repeats.
    listed: Callable[[Section], Iterable[Section]] = listed.badged


BOTS = (
    Bot("greptile", "Greptile", ("greptile-apps",), listed.folded),
    Bot("coderabbit", "CodeRabbit", ("coderabbitai",), listed.folded),
    Bot("copilot", "Copilot", ("copilot", "copilot-pull-request-reviewer"), listed.folded),
    Bot("bugbot", "Bugbot", ("cursor",), listed.bugs),
    Bot("codex", "Codex", ("chatgpt-codex-connector",)),
    Bot("gemini", "Gemini", ("gemini-code-assist",)),
)


def bot_of(comment: Comment) -> Bot | None:
    """A person can hold a bot's bare name, so GitHub has to say that it is a bot too."""
    login = comment.author.lower().removesuffix("[bot]")
    return next((bot for bot in BOTS if comment.is_bot and login in bot.logins), None)
