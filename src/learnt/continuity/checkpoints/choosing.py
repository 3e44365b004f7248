"""Which of a branch's checkpoints tell where it stands."""

from collections.abc import Sequence
from datetime import datetime

from learnt.continuity.checkpoints.document import Checkpoint
from learnt.reflex.recap import STALE_SECONDS


def is_stale(checkpoint: Checkpoint, moment: datetime) -> bool:
    return (moment - checkpoint.ts).total_seconds() > STALE_SECONDS


def telling(checkpoints: Sequence[Checkpoint], moment: datetime) -> list[Checkpoint]:
    """The latest, and before it the one that somebody wrote, while that is fresh: only it has their plans."""
    written = [each for each in checkpoints if not each.automatic and not is_stale(each, moment)]
    return list(dict.fromkeys([*written[-1:], *checkpoints[-1:]]))
