"""What became of earlier comments, kept for the project and globally, and which false alarms it silences."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from msgspec.structs import replace

from learnt.base.choosing import by_prefix
from learnt.base.clock import now
from learnt.reflex.terms import terms
from learnt.store import layout, projects
from learnt.store.journal import Journal, locked
from learnt.store.projects import Project
from learnt.store.triage import Entry

_ALIKE = 0.6  # the share of two claims' terms that they have in common
_CODE = re.compile(r"`([^`\n]+)`")


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._own, self._global = (
            Journal(folder / layout.TRIAGE, Entry)
            for folder in (project.folder, project.home / layout.GLOBAL)
        )

    @cached_property
    def by_id(self) -> dict[str, Entry]:
        """Of every project, with the removed ones."""
        return {entry.id: entry for entry in sorted([*self._global, *self._own], key=lambda entry: entry.ts)}

    def entries(self) -> list[Entry]:
        return [entry for entry in self.by_id.values() if not entry.removed]

    def own(self) -> list[Entry]:
        """This project's."""
        ids = {entry.id for entry in self._own}
        return [entry for entry in self.entries() if entry.id in ids or self._is_here(entry)]

    def add(self, entries: Iterable[Entry], *, are_own: bool = True) -> None:
        """What says nothing new is left out. Entries that are not `own` are filed by their repository."""
        known = self.by_id
        new = [
            each for each in entries if each.id not in known or replace(known[each.id], ts=each.ts) != each
        ]
        if not new:
            return
        projects.register(self._project)
        own = [entry for entry in new if are_own or self._is_here(entry)]
        for journal, records in ((self._own, own), (self._global, new)):
            with locked(journal.path.parent, "triage"):
                journal.append(records)
        known |= {entry.id: entry for entry in new}

    def remove(self, name: str, *, dry_run: bool = False) -> Entry:
        known = {entry.id: entry for entry in self.entries()}
        found = by_prefix(known, name, "entry", "See `learnt triage --history`.")
        if not dry_run:
            self.add([replace(found, ts=now(), removed=True)], are_own=False)
        return found

    def suppressing(self, repository: str, path: str, category: str, claim: str) -> Entry | None:
        for entry in self.entries():
            is_dismissal = entry.type == "fp" and entry.confirmed and entry.category == category
            is_here = entry.repository.casefold() == repository.casefold() and _covers(entry.pattern, path)
            if is_dismissal and is_here and (not entry.claim or repeats(entry.claim, claim)):
                return entry
        return None

    def _is_here(self, entry: Entry) -> bool:
        return self._project.remote.casefold().endswith(f"/{entry.repository.casefold()}")


def repeats(earlier: str, claim: str) -> bool:
    """Bots word every fault of a kind alike, so the code that they name is what tells two apart."""
    names = {name for span in _CODE.findall(claim) for name in re.findall(r"\w+", span)}
    return claim == earlier or (are_alike(earlier, claim) and names <= set(re.findall(r"\w+", earlier)))


def are_alike(one: str, other: str, least: float = _ALIKE) -> bool:
    mine, theirs = set(terms(one)), set(terms(other))
    return bool(mine) and len(mine & theirs) >= least * len(mine | theirs)


def _covers(pattern: str, path: str) -> bool:
    """Brackets are part of many routes' names, so they stand for themselves."""
    return pattern == path or bool(path and fnmatchcase(path, pattern.replace("[", "[[]")))
