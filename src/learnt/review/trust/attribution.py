"""Which reviewed change a commit came from, also after a squash or a rebase gave it another id."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from learnt.base import git
from learnt.review import listing
from learnt.review.trust.history import Change
from learnt.store.reviews import Review

_LANDING = timedelta(days=14)
_SHOW = ("-c", "protocol.allow=never", "diff-tree", "--stdin", "-r", "--root", "-z", "--no-abbrev")


@dataclass(frozen=True)
class Landed:
    id: str
    authored: datetime
    committed: datetime  # a rebase moves only this one
    files: dict[str, str]  # as in a review


def read(root: Path, commit_ids: Iterable[str]) -> dict[str, Landed]:
    """A merge shows all that it brought in."""
    given = "".join(f"{each}\n" for each in commit_ids).encode()
    options = ("-M", "--diff-merges=first-parent", "--format=%H %at %ct")
    pieces = iter(git.output(root, *_SHOW, *options, given=given).split(b"\0"))
    found: dict[str, Landed] = {}
    files: dict[str, str] = {}
    for piece in pieces:
        if piece.lstrip().startswith(b":"):
            row = listing.row(piece, pieces)
            files[row.path.decode(errors="replace")] = f"{row.old_blob}..{row.new_blob}"
        elif len(words := piece.decode().split()) > 1:  # a damaged date is printed as nothing
            files = {}
            authored, committed = (datetime.fromtimestamp(int(each), UTC) for each in (words[1], words[-1]))
            found[words[0]] = Landed(words[0], authored, committed, files)
    return found


class Attribution:
    def __init__(self, changes: Sequence[Change]) -> None:
        self._by_path: dict[str, list[tuple[Review, Change]]] = defaultdict(list)
        for change in changes:
            for review in change.reviews:
                for path in review.files:
                    self._by_path[path].append((review, change))

    def certain(self, commit: Landed) -> list[Change]:
        found = {
            change.id: change
            for path, blobs in commit.files.items()
            for review, change in self._by_path.get(path, ())
            if review.files[path] == blobs or review.base != review.commit == commit.id
        }
        return list(found.values())

    def likely(self, commit: Landed) -> list[Change]:
        """Failing certainty, the nearest review in time that covers all of the commit's files."""
        if found := self.certain(commit):
            return found
        candidates = self._by_path.get(next(iter(commit.files), ""), [])
        fitting = [pair for pair in candidates if _could_hold(pair[0], commit)]
        fitting.sort(key=lambda pair: abs(pair[0].ts - commit.committed))
        return [change for _, change in fitting[:1]]


def _could_hold(review: Review, commit: Landed) -> bool:
    if not commit.files.keys() <= review.files.keys():
        return False
    for path, blobs in commit.files.items():
        ends = zip(blobs.split(".."), review.files[path].split(".."), strict=False)
        if any(ours == theirs for ours, theirs in ends):  # the first or the last of several commits
            return True
    if commit.authored <= review.ts < commit.committed:  # it was there for the review, and rebased since
        return True
    # Squashed onto a base that had changed the same files.
    is_soon_after = timedelta() <= commit.committed - review.ts.replace(microsecond=0) <= _LANDING
    return is_soon_after and commit.files.keys() == review.files.keys()
