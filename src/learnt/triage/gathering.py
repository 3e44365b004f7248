"""From a pull request's comments to the remarks that claim something, each with our answer if it has one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from learnt.forge.things import Comment
from learnt.triage.bots import reading, table
from learnt.triage.bots.point import Point
from learnt.triage.markers import Answer, answers_in

_KINDS = {"line": "", "top-level": "t", "review": "r"}  # ids are unique only within a kind


@dataclass(frozen=True)
class Remark:
    id: str
    comment: Comment
    point: Point
    speaker: str  # a bot's title, or a person's login
    answer: Answer | None

    @property
    def is_open(self) -> bool:
        return not (self.comment.is_outdated or self.comment.is_resolved)

    @property
    def place(self) -> str:
        line = f":{self.comment.line}" if self.comment.line else ""
        return f"{self.comment.path}{line}" if self.comment.path else "top-level"


def remarks(comments: Sequence[Comment], *, humans: bool) -> list[Remark]:
    """Also those of outdated and resolved threads, which tell what was said before."""
    answers = answers_in(comments)
    found = []
    for comment in comments:
        bot = table.bot_of(comment)
        if bot or (humans and not comment.is_bot and not comment.is_mine and comment.reply_to is None):
            points = reading.read(comment).points
            for number, point in enumerate(points, 1):
                name = f"{_KINDS[comment.kind]}{comment.id}" + (f".{number}" if points[1:] else "")
                answer = next((each for each in answers if _answers(each, name, comment)), None)
                found.append(Remark(name, comment, point, bot.title if bot else comment.author, answer))
    return found


def unanswered(comments: Sequence[Comment], *, humans: bool) -> list[Remark]:
    """Open ones to which no other person has replied."""
    return [
        remark
        for remark in remarks(comments, humans=humans)
        if remark.is_open
        and not remark.answer
        and not any(
            _follows(each, remark.comment) and not each.is_bot and each.author != remark.comment.author
            for each in comments
        )
    ]


def notices(comments: Sequence[Comment]) -> Iterator[str]:
    """The bots whose last word was that they did not review, as when their quota is spent."""
    last = {bot.title: reading.read(each).kind for each in comments if (bot := table.bot_of(each))}
    yield from (title for title, kind in last.items() if kind == "notice")


def _answers(answer: Answer, name: str, comment: Comment) -> bool:
    return answer.target == name if answer.target else _follows(answer.comment, comment)


def _follows(later: Comment, comment: Comment) -> bool:
    is_in_thread = comment.kind == "line" and later.reply_to == (comment.reply_to or comment.id)
    return is_in_thread and (later.created, later.id) > (comment.created, comment.id)
