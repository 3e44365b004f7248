"""How much a clause sounds like a lasting rule. The packs spot the cues; here they are weighed."""

from collections.abc import Set

from learnt.learning.statements.prose import QUOTED
from learnt.lessons.languages import Language, any_language_matches

DOUBTFUL = 2.0
CERTAIN = 4.0

# Ways of putting a rule. A clause needs at least one.
FORMS = {
    "declared": 5.0,  # from now on ...
    "absolute": 4.0,  # never edit ...
    "bare_ban": 3.5,  # no console.log in src
    "consent": 3.0,  # ... without asking
    "general_ban": 2.5,  # don't amend commits
    "custom": 2.5,  # we use ...
    "tool_order": 2.5,  # use pnpm
    "invariant": 2.0,  # every endpoint must ...
    "routine": 2.0,  # ... before committing
    "reminder": 2.0,  # I told you ...
    "habit": 2.0,  # stop adding ...
    "policy": 2.0,  # errors should be returned; enough for the inbox, but no help towards being active
    "lasting": 1.5,  # next time ...
    "choice": 1.0,  # use this instead of that
    "prohibition": 1.0,  # don't ...
    "nudge": 1.0,  # make sure to ...
    "taste": 1.0,  # I prefer ...
    "obligation": 0.5,  # ... should ...
}
# What makes a form more or less likely to be meant for good.
CIRCUMSTANCES = {
    "plain_names": 2.0,  # the choice is between two names, not two things at hand
    "check": 1.5,  # the routine is to run or update something
    "practice": 1.0,  # it is about how work is done
    "recurring": 2.0,  # it is about what every task has, such as a commit message
    "general": 1.0,  # it speaks of a kind of thing, or of all occasions
    "reason": 0.5,  # ... because ...
    "hedge": -1.0,
    "one_off": -1.5,  # fix the ...
    "product": -2.0,  # it is about what the software shows or does
    "report": -3.0,  # it always crashes
    "question": -12.0,
    "temporary": -5.0,  # ... yet
}
# What the text around a clause adds.
CONTEXT = {
    "listed": 3.0,  # it is an item under "Rules:"
    "objection": 0.5,  # no, ... or the user has just stopped a call
    "brief": -1.0,  # the prompt is long
}
WEIGHTS = FORMS | CIRCUMSTANCES | CONTEXT


def may_have_cues(sentence: str) -> bool:
    """A quick way out for the many sentences without a word that any form needs."""
    return any_language_matches("language", "hints", sentence.lower().replace("’", "'"))


def has_cue(cue: str, text: str, language: Language) -> bool:
    return bool(language.pattern("cues", cue).search(text.lower()))


def cues_in(clause: str, tidied: str, language: Language, given: Set[str]) -> set[str]:
    """The cues in a clause, with and without its markers: "remember to" is one, and hides the next."""
    readings = {QUOTED.sub('"…"', reading).lower() for reading in (clause, tidied)}

    def present(cues: dict[str, float]) -> set[str]:
        return {cue for cue in cues for reading in readings if language.pattern("cues", cue).search(reading)}

    forms = present(FORMS)
    return forms | present(CIRCUMSTANCES) | given if forms or "listed" in given else set()


def weight_of(cues: set[str]) -> float:
    return sum(WEIGHTS[cue] for cue in cues)
