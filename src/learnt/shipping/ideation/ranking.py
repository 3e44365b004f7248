"""Merging and ranking, which are code's job and not a model's."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from learnt.shipping.ideation.ideas import Idea, Judgement

NOT_JUDGED = "The filter did not judge it."
_SAME_TITLE = 0.8
_SAME_WHOLE = 0.7
_PER_FURTHER_ANGLE = 0.1
_UNGROUNDED = 0.8
_FILLER = frozenset(("a", "an", "the", "to", "of", "for", "in", "on", "and", "with", "add"))
_OPPOSING = frozenset(("no", "not", "never", "stop", "remove", "drop", "delete", "disable", "without"))


def merged(ideas: Iterable[Idea]) -> list[Idea]:
    distinct: list[Idea] = []
    for idea in ideas:
        position = next((at for at, known in enumerate(distinct) if _is_same(known, idea)), None)
        if position is None:
            distinct.append(idea)
            continue
        known = distinct[position]
        distinct[position] = replace(
            known,
            files=tuple(dict.fromkeys(known.files + idea.files)),
            angles=tuple(dict.fromkeys(known.angles + idea.angles)),
            variants=(*known.variants, idea.title),
        )
    return distinct


def sifted(ideas: Sequence[Idea], judgements: Sequence[Judgement]) -> tuple[list[Idea], list[Idea]]:
    """The survivors, best first, and the rejected. Ideas are numbered from 1."""
    # Of two judgements on one idea, the one that kills it holds.
    by_number = {each.number: each for each in sorted(judgements, key=lambda each: each.verdict == "kill")}
    survivors, rejected = [], []
    for number, idea in enumerate(ideas, 1):
        judgement = by_number.get(number)
        if judgement is None:
            rejected.append(replace(idea, reason=NOT_JUDGED))
        elif judgement.verdict == "kill":
            rejected.append(replace(idea, reason=judgement.reason, objection=judgement.objection))
        else:
            survivors.append(_rated(idea, judgement))
    return sorted(survivors, key=lambda idea: (-(idea.score or 0), idea.title)), rejected


def _rated(idea: Idea, judgement: Judgement) -> Idea:
    worth = judgement.impact * judgement.confidence / judgement.effort**0.5
    agreement = 1 + _PER_FURTHER_ANGLE * (len(idea.angles) - 1)
    return replace(
        idea,
        reason=judgement.reason,
        objection=judgement.objection,
        impact=judgement.impact,
        confidence=judgement.confidence,
        effort=judgement.effort,
        score=round(worth * agreement * (1 if idea.files else _UNGROUNDED), 1),
    )


def _is_same(one: Idea, other: Idea) -> bool:
    titles = _words(one.title), _words(other.title)
    if (titles[0] ^ titles[1]) & _OPPOSING:
        return False
    wholes = titles[0] | _words(one.summary), titles[1] | _words(other.summary)
    return _overlap(*titles) >= _SAME_TITLE or _overlap(*wholes) >= _SAME_WHOLE


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold()) if word not in _FILLER}


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(1, len(one | other))
