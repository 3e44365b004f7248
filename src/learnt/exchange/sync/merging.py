"""One book of the store and its copy in the remote: what each lacks, taking it in, and giving it out."""

from collections import Counter

from learnt.base.files import write_atomically
from learnt.exchange.sync import checkpoints, twins, union
from learnt.exchange.sync.clone import Tree
from learnt.exchange.sync.pairing import Pair
from learnt.lessons.book import Book
from learnt.store import layout, lines
from learnt.store.journal import locked


class Merge:
    def __init__(self, book: Book, pair: Pair, tree: Tree, *, with_timeline: bool) -> None:
        self._book = book
        self._pair = pair
        self._tree = tree
        self._synced = [name for name in union.IDENTITIES if with_timeline or name != layout.TIMELINE]
        self._checkpoints = book.folder / layout.CHECKPOINTS
        self._theirs = {name: self._shared_journal(name) for name in union.IDENTITIES}
        self._their_checkpoints = self._shared_checkpoints()

    def differences(self) -> Counter[str]:
        """Lessons and checkpoints that change here or there. Nothing is written."""
        ours, theirs = union.entries_in(self._book.folder / layout.LESSONS), self._theirs[layout.LESSONS]
        forgotten = self._forgotten()
        own_checkpoints = checkpoints.read(self._checkpoints)
        return Counter(
            received=len(union.lessons_of(union.news(ours, theirs)) - forgotten),
            sent=len(union.lessons_of(union.news(theirs, ours)) - forgotten),
            erased=len(union.lessons_of(ours | theirs) & forgotten),
            checkpoints_received=len(self._unreceived_checkpoints()),
            checkpoints_sent=len(checkpoints.missing(self._their_checkpoints, own_checkpoints)),
        )

    def receive(self) -> int:
        """Returns how many lessons turned out to have been learned on both sides."""
        with self._book.maintained():
            ours = union.lessons_of(union.entries_in(self._book.folder / layout.LESSONS))
            for name in self._synced:
                union.take_in(self._book.folder / name, self._theirs[name])
            for name, content in self._unreceived_checkpoints().items():
                lines.make_folder(self._checkpoints)
                write_atomically(self._checkpoints / name, content)
        theirs, forgotten = union.lessons_of(self._theirs[layout.LESSONS]), self._forgotten()
        return twins.reconcile(self._book, ours - theirs - forgotten, theirs - ours - forgotten)

    def send(self) -> None:
        """Put the union in the tree, less whatever was forgotten."""
        with locked(self._book.folder):
            forgotten = self._forgotten()
            for name, theirs in self._theirs.items():
                ours = union.entries_in(self._book.folder / name) if name in self._synced else {}
                merged = theirs | union.for_other_machines(union.news(theirs, ours))
                kept = merged if name == layout.FORGOTTEN else union.without(merged, forgotten)
                self._put(name, union.joined(kept.values()))
            fresh = checkpoints.missing(self._their_checkpoints, checkpoints.read(self._checkpoints))
        for name, content in (self._their_checkpoints | fresh).items():
            self._put(f"{layout.CHECKPOINTS}/{name}", content)

    def _unreceived_checkpoints(self) -> dict[str, bytes]:
        return checkpoints.missing(checkpoints.with_archived(self._checkpoints), self._their_checkpoints)

    def _put(self, name: str, content: bytes) -> None:
        for source in self._pair.sources:
            self._tree.pop(f"{source}/{name}", None)
        if content or name not in union.IDENTITIES:
            self._tree[f"{self._pair.target}/{name}"] = content

    def _forgotten(self) -> set[str]:
        ours = union.entries_in(self._book.folder / layout.FORGOTTEN)
        return union.lessons_of(ours | self._theirs[layout.FORGOTTEN])

    def _shared_journal(self, name: str) -> union.Entries:
        copies = (self._tree.get(f"{source}/{name}", b"") for source in self._pair.sources)
        return union.entries_of(name, b"\n".join(copies))

    def _shared_checkpoints(self) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for source in self._pair.sources:
            folder = f"{source}/{layout.CHECKPOINTS}/"
            paths = (path for path in self._tree if path.startswith(folder))
            found |= checkpoints.missing(
                found, {path.removeprefix(folder): self._tree[path] for path in paths}
            )
        return found
