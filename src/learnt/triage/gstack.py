"""The lines of gstack's greptile-history.md: date | owner/repo | type | file pattern | category."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from learnt.base.clock import now, parse_time
from learnt.safety.redaction import redact
from learnt.store import layout
from learnt.store.projects import Project
from learnt.store.triage import CATEGORIES, Entry, Result
from learnt.triage.history import History

_TYPES: tuple[Result, ...] = ("fp", "fix", "already-fixed")


def entry_from(line: str) -> Entry | None:
    cells = [cell.strip().strip("`") for cell in redact(line).strip().strip("|").split("|")]
    if len(cells) < 5:
        return None
    day, repository, result, pattern, category = cells[:5]
    moment = parse_time(day)
    found = next((each for each in _TYPES if each == result.lower()), None)
    known = next((each for each in CATEGORIES if each == category.lower()), None)
    if not (moment and found and known and pattern and "/" in repository):
        return None
    identity = layout.digest(f"{moment:%F} {repository.casefold()} {found} {pattern} {known}", 5)
    return Entry(
        id=identity,
        ts=min(moment, now()),
        repository=repository,
        type=found,
        pattern=pattern,
        category=known,
        bot="Greptile",
    )


def trusted(entry: Entry) -> Entry:
    return replace(entry, confirmed=True)


def unknown(project: Project, entries: Sequence[Entry]) -> list[Entry]:
    """A removed entry does not come back, but one that is now trusted replaces itself."""
    known = History(project).by_id
    return [
        entry
        for entry in {entry.id: entry for entry in entries}.values()
        if entry.id not in known
        or (entry.confirmed and not (known[entry.id].confirmed or known[entry.id].removed))
    ]


def lines(entries: Iterable[Entry]) -> Iterator[str]:
    """gstack suppresses on every `fp`, so it is given only those that the user confirmed."""
    for entry in entries:
        is_writable = entry.pattern.isprintable() and entry.pattern and "|" not in entry.pattern
        if is_writable and entry.type in _TYPES and (entry.confirmed or entry.type != "fp"):
            yield " | ".join([f"{entry.ts:%F}", entry.repository, entry.type, entry.pattern, entry.category])
