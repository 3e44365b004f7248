"""How strongly a lesson's words agree with a text. One unit is a telling word that few lessons hold."""

from math import log

from learnt.reflex import lookup
from learnt.reflex.terms import is_unspaced, terms
from learnt.reflex.vocabulary import EVERYDAY_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_EVERYDAY_WEIGHT = 0.3
_IMAGINED_LESSONS = 20  # added to the real ones, because a handful says nothing about what is rare
_RARITY_EFFECT = 0.6  # below 1, so that two fairly rare words outweigh one unique word
_HEAD_WEIGHT = 2.0
_SATURATION = 0.5
_LENGTH_EFFECT = 0.3
_USUAL_LENGTH = 40
_PHRASE_BONUS = 0.3

_PASSAGE = 12  # terms; words that agree must also stand near each other in the text
_LONE_WORD_SHARE = 0.85

_BAR = 1.2
_SHORT_TEXT = 10  # telling words; the bar rises beyond that
_BAR_GROWTH = 0.45
_WORDS_PER_BIGRAM = 0.5  # bigrams overlap

_MOST_TERMS = 32
_MOST_POSTINGS = 500
_MOST_PAIRED = 20


class Query:
    def __init__(self, dbs: "list[Connection]", text: str) -> None:
        sequence = terms(text)
        distinct = dict.fromkeys(sequence)
        self._counts = {db: lookup.counts(db, distinct) for db in dbs}
        self._lessons = sum(total for total, _ in self._counts.values())
        held = {term: sum(found.get(term, 0) for _, found in self._counts.values()) for term in distinct}
        weights = {term: prior(term) * self._rarity(count) for term, count in held.items() if count}
        best = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_TERMS]
        self.weights = {term: weights[term] for term in best}
        neighbours = zip(sequence, sequence[1:], strict=False)  # noqa: RUF007 - spares a hook `itertools`
        self._phrases = {pair for pair in neighbours if pair[0] in self.weights and pair[1] in self.weights}
        self._telling = {term for term in distinct if not is_everyday(term)}
        starts = range(0, max(1, len(sequence) - _PASSAGE // 2), _PASSAGE // 2)
        self._passages = [set(sequence[start : start + _PASSAGE]) for start in starts]

    @property
    def bar(self) -> float:
        """The score that fits. A longer text shares more words with any lesson by chance."""
        words = sum(_WORDS_PER_BIGRAM if is_unspaced(term) else 1 for term in self._telling)
        return float(_BAR * max(1.0, words / _SHORT_TEXT) ** _BAR_GROWTH)

    def candidates(self, db: "Connection") -> list[int]:
        """Lessons worth scoring, likeliest first, from as many of the best terms as the budget allows."""
        _, held = self._counts[db]
        estimates: dict[int, float] = {}
        budget = _MOST_POSTINGS
        too_common = []
        for term in filter(held.__contains__, self.weights):
            if held[term] > budget:
                too_common.append(term)
                continue
            budget -= held[term]
            self._credit(estimates, db, [term], held[term])
        if too_common:  # few lessons hold two common terms, so those can still be read
            self._credit(estimates, db, too_common[:2], _MOST_PAIRED)
        return sorted(estimates, key=estimates.__getitem__, reverse=True)

    def score(self, points: dict[str, float]) -> float:
        """How well a lesson agrees with the passage of the text that suits it best."""
        return max(self._total(points, passage) for passage in self._passages)

    def points(self, head: str, body: str) -> dict[str, float]:
        """BM25 for each shared term, with a heavier head and a bonus for a shared phrase."""
        in_head, in_body = head.split(), body.split()
        length = (len(in_head) + len(in_body)) / _USUAL_LENGTH
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
        points = {}
        for term in sorted(self.weights.keys() & (in_head + in_body)):
            mentions = _HEAD_WEIGHT * (term in in_head) + in_body.count(term)
            points[term] = self.weights[term] * mentions * (1 + _SATURATION) / (mentions + damping)
        for first, second in self._phrases:
            if first in points and second in points and f" {first} {second} " in f" {head} {body} ":
                points[first] += _PHRASE_BONUS * min(self.weights[first], self.weights[second])
        return points

    def _total(self, points: dict[str, float], passage: set[str]) -> float:
        """A single shared word counts for less when the text names other things too."""
        shared = [term for term in points if term in passage]
        total = sum(points[term] for term in shared)
        is_lone = len(self._telling.intersection(shared)) < 2 and len(self._telling) > 1
        return total * _LONE_WORD_SHARE if is_lone else total

    def _credit(self, estimates: dict[int, float], db: "Connection", required: list[str], limit: int) -> None:
        weight = sum(self.weights[term] for term in required)
        for number in lookup.holding(db, required, limit):
            estimates[number] = estimates.get(number, 0.0) + weight

    def _rarity(self, holders: int) -> float:
        lessons = self._lessons + _IMAGINED_LESSONS
        return float((log(lessons / holders) / log(lessons)) ** _RARITY_EFFECT)


def prior(term: str) -> float:
    """How much a term says about a subject, whatever the lessons are."""
    return _EVERYDAY_WEIGHT if is_everyday(term) else 1.0


def is_everyday(term: str) -> bool:
    return term in EVERYDAY_WORDS or term + "e" in EVERYDAY_WORDS or term.isdigit()
