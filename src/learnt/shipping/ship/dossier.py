"""What is known about the tree that is shipped."""

from collections.abc import Sequence
from dataclasses import dataclass

from learnt.review.outcome import Outcome
from learnt.shipping.qa.report import Report
from learnt.store.health import HealthRecord


@dataclass(frozen=True)
class Dossier:
    summary: str
    health: HealthRecord
    review: Outcome
    qa: Report | None = None
    flags: Sequence[str] = ()  # how the change weakens its own gates
    warnings: Sequence[str] = ()
    recordings: Sequence[str] = ()  # names of files

    def stale_for(self, tree: str) -> list[str]:
        """The gates that saw other files."""
        seen = {"health": self.health.tree, "review": self.review.review.tree}
        seen |= {"QA": self.qa.tree} if self.qa else {}
        return [gate for gate, theirs in seen.items() if theirs != tree]
