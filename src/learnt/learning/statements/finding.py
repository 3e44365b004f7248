"""The rules that one prompt states."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from learnt.learning.statements.clauses import clauses
from learnt.learning.statements.judging import (
    CERTAIN,
    DOUBTFUL,
    FORMS,
    cues_in,
    has_cue,
    may_have_cues,
    weight_of,
)
from learnt.learning.statements.prose import LONG_PROMPT, Sentence, own_sentences
from learnt.learning.statements.reach import is_global
from learnt.learning.statements.rewording import (
    as_sentence,
    dangles,
    naming,
    stands_alone,
    without_markers,
    without_noise,
)
from learnt.lessons.languages import Language, language_of
from learnt.reflex.terms import terms

if TYPE_CHECKING:  # a hook loads this module, and the event would bring msgspec with it
    from learnt.store.events import Event

LONGEST_CLEAR_RULE = 200
# Cues that hold even in answer to the agent's question, or before a "just for now".
FOR_GOOD = {"declared", "absolute", "plain_names", "consent", "routine"}
# Cues that leave the wording for the user to approve, however strong the others are.
UNSETTLED = {"hedge", "one_off"}


class Setting(NamedTuple):
    """What led up to a prompt."""

    root: str = ""
    stopped: "Event | None" = None  # the call that the user has just refused or interrupted
    answers_question: bool = False  # the agent asked, so the prompt may settle that question only


class Statement(NamedTuple):
    text: str
    quote: str
    certain: bool
    everywhere: bool


class _Clause(NamedTuple):
    sentence: Sentence
    language: Language
    said: str
    tidied: str


def statements(prompt: str, setting: Setting) -> Iterator[Statement]:
    sentences = own_sentences(prompt)
    for position, sentence in enumerate(sentences):
        if sentence.place != "rule_list" and not may_have_cues(sentence.text):
            continue
        own = _clauses([sentence])
        for index, clause in enumerate(own):
            cues = _cues(clause, setting, is_brief=len(prompt) > LONG_PROMPT)
            if weight_of(cues) < DOUBTFUL:
                continue
            before = own[:index] or _clauses(sentences[max(position - 1, 0) : position])
            after = own[index + 1 :] or _clauses(sentences[position + 1 : position + 2])
            yield from _worded(clause, before, setting, clear=_is_clear(clause, cues, after, setting))


def _clauses(sentences: list[Sentence]) -> list[_Clause]:
    return [clause for sentence in sentences for clause in _clauses_of(sentence)]


def _clauses_of(sentence: Sentence) -> Iterator[_Clause]:
    language = language_of(sentence.text)
    for clause in clauses(sentence.text, language):
        if said := without_noise(clause, language):
            yield _Clause(sentence, language, said, without_markers(said, language))


def _cues(clause: _Clause, setting: Setting, is_brief: bool) -> set[str]:
    context = {
        "listed": clause.sentence.place == "rule_list",
        "objection": bool(setting.stopped) or has_cue("objection", clause.sentence.text, clause.language),
        "brief": is_brief,
    }
    cues = cues_in(clause.said, clause.tidied, clause.language, {cue for cue in context if context[cue]})
    if cues and "one_off" not in cues and is_global(clause.said, clause.language):
        cues.add("declared")
    return cues


def _is_clear(clause: _Clause, cues: set[str], after: list[_Clause], setting: Setting) -> bool:
    may_be_pasted = clause.sentence.place == "section" or {"listed", "brief"} <= cues
    cues = cues - {"policy"}
    has_form = "listed" in cues or not cues.isdisjoint(FORMS)
    if may_be_pasted or cues & UNSETTLED or not has_form or weight_of(cues) < CERTAIN:
        return False
    for_now = bool(after) and has_cue("temporary", after[0].said, after[0].language)
    return bool(cues & FOR_GOOD) or not (setting.answers_question or for_now or "brief" in cues)


def _worded(clause: _Clause, before: list[_Clause], setting: Setting, clear: bool) -> Iterator[Statement]:
    language, text = clause.language, clause.tidied.rstrip("?？")
    if setting.stopped:
        text = naming(setting.stopped, setting.root, text, language)
    if dangles(text, language) or not terms(text):
        if not before:
            return
        clear = False
        text = f"{before[-1].tidied}; {text or clause.said}"  # most likely what "that" stands for
    if terms(text):
        yield Statement(
            text=as_sentence(text, language),
            quote=clause.sentence.text,
            certain=clear and len(text) <= LONGEST_CLEAR_RULE and stands_alone(text, language),
            everywhere=is_global(clause.said, language),
        )
