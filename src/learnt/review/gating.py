"""A specialist that keeps finding nothing in this project is sampled, never dropped."""

from collections.abc import Sequence
from itertools import takewhile

from learnt.review.reviewers import Reviewer
from learnt.store.reviews import Review

SILENT_RUNS = 10
ONE_IN = 5
# What these miss costs too much, however rarely they find it.
_NEVER_GATED = ("security", "data-migration")


def is_gated(reviewer: Reviewer, reviews: Sequence[Review]) -> bool:
    if reviewer.name in _NEVER_GATED or "always" in reviewer.when:
        return False
    newest_first = [
        each
        for review in reversed(reviews)
        for each in review.passes
        if each.name == reviewer.name and each.state in ("done", "gated")
    ]
    runs = [each for each in newest_first if each.state == "done"][:SILENT_RUNS]
    sat_out = len(list(takewhile(lambda each: each.state == "gated", newest_first)))
    return len(runs) == SILENT_RUNS and not any(each.hits for each in runs) and sat_out < ONE_IN - 1
