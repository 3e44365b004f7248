"""The classes of one changed file."""

import re
from functools import lru_cache

from learnt.learning.repository import paths
from learnt.review.ceremony import rules
from learnt.review.diff import FileChange
from learnt.store.reviews import ChangeClass

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_INERT: frozenset[ChangeClass] = frozenset({"docs", "tests"})


def rooted(path: str) -> str:
    return f"/{path.lower()}"


@lru_cache(10_000)
def classes_of_path(path: str) -> frozenset[ChangeClass]:
    name = rooted(path)
    if is_policy(path):
        return frozenset({"config"})
    if rules.DOCS.search(name):
        return frozenset({"docs"})
    found: set[ChangeClass] = set()
    if rules.INFRA.search(name):
        found.add("infra")
    if rules.MIGRATIONS.search(name):
        found.add("migrations")
    ordinary = _ordinary_class(path)
    if ordinary == "tests" or not found:
        found.add(ordinary)
    if any(word in rules.AUTH_WORDS or word.startswith(rules.AUTH_STEMS) for word in _words(path)):
        found.add("auth")
    return frozenset(found)


def classes_of(file: FileChange) -> frozenset[ChangeClass]:
    """A renamed file keeps the classes of both names, and a removed check counts like an added one."""
    found = set(classes_of_path(file.path) | classes_of_path(file.old_path))
    if file.is_submodule:
        found.add("infra")
    if found <= _INERT or rules.LOCK.search(rooted(file.old_path)):
        return frozenset(found)
    changed = "\n".join(file.added + file.removed).lower()
    if rules.AUTH_CONTENT.is_in(changed):
        found.add("auth")
    if rules.MIGRATION_CONTENT.is_in(changed):
        found.add("migrations")
    if rules.INFRA_CONTENT.is_in("\n".join(line.text for hunk in file.hunks for line in hunk).lower()):
        found.add("infra")
    return frozenset(found)


def is_policy(path: str) -> bool:
    return rules.POLICY.search(rooted(path)) is not None


def is_api(file: FileChange) -> bool:
    return any(
        not classes_of_path(path) <= _INERT and not rules.API_WORDS.isdisjoint(_words(path))
        for path in {file.path, file.old_path}
    )


def adds_endpoint(file: FileChange) -> bool:
    if file.status == "D" or not _INERT.isdisjoint(classes_of_path(file.path)):
        return False
    name = rooted(file.path)
    if file.status in "AR" and rules.ROUTE_FILE.search(name):
        return True
    moved = set(map(str.strip, file.removed))
    added = "\n".join(["", *(line for line in map(str.strip, file.added) if line not in moved), ""]).lower()
    if name.endswith((".yaml", ".yml", ".json")):
        return ("openapi" in name or "swagger" in name) and bool(rules.OPENAPI_OPERATION.search(added))
    if name.endswith((".graphql", ".graphqls", ".gql")):
        return bool(rules.GRAPHQL_FIELD.search(added))
    return any(pattern.search(added) for pattern in rules.ENDPOINT_PATTERNS)


def _ordinary_class(path: str) -> ChangeClass:
    name = rooted(path)
    if paths.is_test(path) or rules.TEST_NAMES.search(name):
        return "tests"
    if rules.FRONTEND.search(name):
        return "frontend"
    # What is not recognised may be code.
    return "config" if rules.CONFIG.search(name) or rules.LOCK.search(name) else "backend"


def _words(path: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(path)]
