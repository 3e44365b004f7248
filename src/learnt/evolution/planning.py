"""Takes candidates through the gate, and decides what each one does to the artifacts that exist."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from learnt.agents.skills.shelves import Kind
from learnt.evolution import gate, naming
from learnt.evolution.artifacts import Artifact
from learnt.evolution.composing import compose, is_from_history, recompose
from learnt.evolution.documents import OVERLAP, Document, documents
from learnt.evolution.gate import Ruling
from learnt.evolution.lifecycle import Lifecycle, Step
from learnt.evolution.proposals import Candidate
from learnt.lessons.lesson import Lesson
from learnt.reflex.terms import terms

Review = Callable[[Artifact, Ruling, Sequence[Document]], Ruling]

# Every description is in the agent's context in every conversation.
MOST: dict[Kind, int] = {"skill": 20, "command": 10, "agent": 5}

_MOST_LESSONS = 20
_SHARED_LESSONS = 0.35
_FEWEST_SHARED_TERMS = 4


@dataclass(frozen=True)
class Decision:
    candidate: Candidate
    name: str
    ruling: Ruling
    action: str = "none"  # or "keep", or what the lifecycle does


class Planner:
    """Each decision sees those before it. `steps` is what they come to, for no agent yet."""

    def __init__(
        self,
        lifecycle: Lifecycle,
        active: Mapping[str, Lesson],
        *,
        review: Review | None = None,
        revives: bool = True,
    ) -> None:
        self.steps: dict[str, Step] = {}
        self._active, self._review = active, review
        self._revives = revives  # whether what was archived or undone may come back
        self._known = lifecycle.latest()
        self._written_before = {artifact.name for artifact in lifecycle.ever_written()}
        self._foreign = lifecycle.foreign_names()
        self._documents = documents(lifecycle.root, self._known)
        self._words: dict[tuple[str, ...], set[str]] = {}

    def decide(self, candidate: Candidate) -> Decision:
        earlier = self._counterpart(candidate)
        name = earlier.artifact.name if earlier else candidate.name
        if not (earlier and earlier.is_live) and (reason := self._obstacle(candidate, name, earlier)):
            return Decision(candidate, name, Ruling("drop", reason))
        ruling = gate.by_rules(candidate, self._documents)
        if earlier and earlier.is_live:
            return self._merge(candidate, ruling, earlier)
        if ruling.verdict in ("absorb", "drop"):
            return Decision(candidate, name, ruling)
        if not earlier:
            name = naming.free_name(name, {*self._foreign, *self._known})
        return self._create(candidate, ruling, name)

    def _create(self, candidate: Candidate, ruling: Ruling, name: str) -> Decision:
        draft = compose(candidate.kind, name, ruling.lessons, candidate.topic)
        if self._review:
            ruling = self._review(draft, ruling, self._documents)
        if ruling.verdict in ("absorb", "drop"):
            return Decision(candidate, name, ruling)
        draft = msgspec.structs.replace(draft, description=ruling.description or draft.description)
        self._take(Step("create", draft))
        return Decision(candidate, name, ruling, "create")

    def _merge(self, candidate: Candidate, ruling: Ruling, earlier: Step) -> Decision:
        old = earlier.artifact
        kept = [self._active[each] for each in old.lessons if each in self._active]
        added = [lesson for lesson in ruling.lessons if lesson.id not in old.lessons]
        if added and len(kept) + len(added) > _MOST_LESSONS and not all(map(is_from_history, added)):
            return Decision(candidate, old.name, Ruling("drop", f"{old.name} would grow too long"))
        lessons = kept + added
        if not lessons:
            return Decision(candidate, old.name, ruling)
        step = Step("merge" if added else "replace", recompose(old, lessons))
        self._take(step)
        if added:
            absorbed = Ruling("absorb", "it overlaps what was generated before", tuple(added), old.name)
            return Decision(candidate, old.name, absorbed, "merge")
        is_same = step.artifact == old
        reason = "it is up to date" if is_same else "its lessons have changed"
        ruling = replace(ruling, verdict="save", reason=reason, lessons=tuple(lessons), into="")
        return Decision(candidate, old.name, ruling, "keep" if is_same else "replace")

    def _take(self, step: Step) -> None:
        name = step.artifact.name
        action = self.steps.get(name, step).action  # what is created and then added to is still new
        self.steps[name] = self._known[name] = msgspec.structs.replace(step, action=action)

    def _obstacle(self, candidate: Candidate, name: str, earlier: Step | None) -> str:
        ids = {lesson.id for lesson in candidate.lessons}
        if earlier and earlier.action == "delete" and ids <= set(earlier.artifact.lessons):
            return "you deleted it"
        if not self._revives and name in self._written_before:
            return "it was archived or undone"
        live = sum(step.is_live and step.artifact.kind == candidate.kind for step in self._known.values())
        return (
            f"there are {live} of its kind; delete one to make room" if live >= MOST[candidate.kind] else ""
        )

    def _counterpart(self, candidate: Candidate) -> Step | None:
        """The artifact that this candidate continues, so that a name stays while its cluster grows."""
        ids = tuple(lesson.id for lesson in candidate.lessons)
        kin = [
            step
            for step in self._known.values()
            if step.artifact.is_composed and step.artifact.kind == candidate.kind
        ]
        lessons, words = set(ids), self._words_of(ids) if kin else set()
        scored = [(self._kinship(candidate.name, lessons, words, step.artifact), step) for step in kin]
        matches = [(step.is_live, score, step) for score, step in scored if score]
        return max(matches, key=lambda match: match[:2])[2] if matches else None

    def _kinship(self, name: str, lessons: set[str], ours: set[str], artifact: Artifact) -> float:
        """Shared lessons count for more than shared words; 0 for strangers."""
        if (shared := _overlap(lessons, set(artifact.lessons))) >= _SHARED_LESSONS:
            return 1 + shared
        theirs = self._words_of(artifact.lessons)
        is_alike = len(ours & theirs) >= _FEWEST_SHARED_TERMS and _overlap(ours, theirs) >= OVERLAP
        return float(is_alike or name == artifact.name)

    def _words_of(self, ids: tuple[str, ...]) -> set[str]:
        if ids not in self._words:
            self._words[ids] = set(
                terms(" ".join(self._active[each].text for each in ids if each in self._active))
            )
        return self._words[ids]


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (min(len(one), len(other)) or 1)
