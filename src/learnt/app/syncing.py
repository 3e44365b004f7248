"""`learnt sync`: merge this store with the user's other machines."""

import dataclasses
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.app import authority, upkeep
from learnt.base.errors import LearntError, UsageError
from learnt.continuity import recaps
from learnt.exchange.sync import pairing
from learnt.exchange.sync.clone import FORMAT, MARKER, Clone, Tree
from learnt.exchange.sync.merging import Merge
from learnt.exchange.sync.remains import remains
from learnt.exchange.sync.state import SyncState
from learnt.lessons.book import Book
from learnt.lessons.memory import Memory
from learnt.store import layout, projects
from learnt.store.journal import locked

_ATTEMPTS = 5
# What a later attempt counts again, since the push that carried it was rejected.
_OUTGOING = ("sent", "checkpoints_sent")


@dataclass(frozen=True)
class Synced:
    remote: str
    local_only: list[str]  # the projects that have lessons but no git remote
    received: int = 0
    sent: int = 0
    erased: int = 0
    joined: int = 0
    checkpoints_received: int = 0
    checkpoints_sent: int = 0


def sync(memory: Memory, remote: str | None, *, dry_run: bool) -> Synced:
    authority.require_user("sync", words=[remote] if remote else [])
    state = SyncState(memory.project.home)
    address = _absolute(remote) if remote else state.remote
    if not address:
        raise UsageError(
            "No sync remote is chosen", "Give an empty private repository: `learnt sync REMOTE`."
        )
    if dry_run:
        with TemporaryDirectory(prefix="learnt-") as scratch:
            clone = Clone(Path(scratch), address)
            counts = _preview(memory, clone.fetch())
    else:
        with locked(state.folder):
            clone = Clone(state.clone, address)
            tree = clone.fetch()
            state.choose(address)  # only now, so that a slip of the pen keeps the earlier choice
            counts = _exchange(memory, clone, tree)
    return Synced(clone.name, _local_only(memory), **counts)


def _exchange(memory: Memory, clone: Clone, fetched: Tree) -> Counter[str]:
    if memory.project.remote:
        projects.register(memory.project)
    counts: Counter[str] = Counter()
    for _ in range(_ATTEMPTS):
        tree = fetched | {MARKER: FORMAT}
        erased = counts.pop("erased", 0)
        for pair in pairing.pairs(tree):
            counts += _merge(memory, pair, tree)
        counts["erased"] = max(erased, counts["erased"])
        if memory.project.record:
            memory.prepare_hooks()
        if tree == fetched or clone.push(tree):
            clone.drop_old_versions()
            return counts
        for name in _OUTGOING:
            del counts[name]
        fetched = clone.fetch()
    raise LearntError(f"Other machines kept pushing to {clone.name}", "Nothing is lost: sync again.")


def _merge(memory: Memory, pair: pairing.Pair, tree: Tree) -> Counter[str]:
    owner, book = _side(memory, pair)
    if pair.project:
        pairing.introduce(pair.project, book.folder)
    merge = Merge(book, pair, tree, with_timeline=memory.settings.sync.level == "full")
    counts = merge.differences()
    counts["joined"] = merge.receive()
    _erase_remains(owner, book)
    if pair.project:
        upkeep.refresh_generated(owner)
        recaps.refresh(owner.project)
    merge.send()
    pairing.describe(pair, tree)
    return counts


def _preview(memory: Memory, tree: Tree) -> Counter[str]:
    merges = (Merge(_side(memory, pair)[1], pair, tree, with_timeline=False) for pair in pairing.pairs(tree))
    return sum((merge.differences() for merge in merges), Counter())


def _side(memory: Memory, pair: pairing.Pair) -> tuple[Memory, Book]:
    """Another project's memory is good for its folder only: its work tree may not be on this machine."""
    if pair.project is None:
        return memory, memory.everywhere
    owner = Memory(dataclasses.replace(memory.project, id=pair.project.id))
    return owner, owner.own


def _erase_remains(owner: Memory, book: Book) -> None:
    everywhere = [path for path in (owner.project.home / layout.PROJECTS).glob("*") if path.is_dir()]
    for lesson, eraser in remains(book):
        upkeep.erase_generated(owner, lesson, eraser, dry_run=False)
        with locked(book.folder, "learn"):
            eraser.erase(everywhere if book.scope == "global" else [book.folder])
    book.index.close()  # erasing replaces the file


def _local_only(memory: Memory) -> list[str]:
    folder = memory.project.home / layout.PROJECTS
    without_remote = (record for record in projects.known() if not record.remote)
    return [record.name for record in without_remote if (folder / record.id / layout.LESSONS).exists()]


def _absolute(remote: str) -> str:
    """A path must mean the same from every folder."""
    return str(Path(remote).resolve()) if Path(remote).exists() else remote
