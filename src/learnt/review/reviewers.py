"""The reviewers. Each is a Markdown checklist: learnt's own in `checklists/`, a project's in `.learnt/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

from learnt.base import frontmatter, git
from learnt.base.errors import LearntError
from learnt.review.diff import Diff
from learnt.store.reviews import CLASSES

PROJECT_FOLDER = ".learnt/specialists"
PLAN = "plan"  # audits the plan instead of following a checklist
_CONDITIONS = ("always", *CLASSES, "api", "endpoints", "much-backend")
_LONGEST_CHECKLIST = 20_000


@dataclass(frozen=True)
class Reviewer:
    name: str
    checklist: str
    when: tuple[str, ...] = ()  # a specialist runs if one of these holds; the others are steps of a level
    paths: tuple[str, ...] = ()  # or if such a file changes
    domain: str = ""  # of the lessons that it is given
    topic: str = ""  # words that find more of them

    @property
    def is_specialist(self) -> bool:
        return bool(self.when or self.paths)


def built_in() -> dict[str, Reviewer]:
    checklists = sorted((files(__package__) / "checklists").iterdir(), key=lambda file: file.name)
    found = (_parsed(file.name.removesuffix(".md"), file.read_text(encoding="utf-8")) for file in checklists)
    return {reviewer.name: reviewer for reviewer in found}


def available(diff: Diff) -> dict[str, Reviewer]:
    reviewers = built_in()
    # The base's version wins, so that a change cannot soften or remove its own reviewer.
    for path, text in (
        dict(_project_files(diff, before=False)) | dict(_project_files(diff, before=True))
    ).items():
        name = "-".join(re.findall(r"\w+", path.rpartition("/")[2][:-3].lower()))
        try:
            if not name or name in reviewers or name == PLAN:
                raise LearntError("Its name is taken", "Rename the file.")
            reviewers[name] = _parsed(name, text, otherwise=("always",))
        except LearntError as error:
            raise LearntError(f"{path}: {error}") from error
    return reviewers


def _project_files(diff: Diff, *, before: bool) -> Iterator[tuple[str, str]]:
    tree = diff.base if before else diff.tree
    for path in git.ask(diff.root, "ls-tree", "-z", "--name-only", tree, f"{PROJECT_FOLDER}/").split("\0"):
        if path.lower().endswith(".md") and not path.lower().endswith("/readme.md"):
            text = diff.text_of(path, before=before) or ""
            if not before or _is_valid(text):  # or a broken one could never be mended
                yield path, text


def _is_valid(text: str) -> bool:
    try:
        return bool(_parsed("", text))
    except LearntError:
        return False


def _parsed(name: str, text: str, otherwise: tuple[str, ...] = ()) -> Reviewer:
    fields, checklist = frontmatter.split(text)
    when, paths = tuple(each.lower() for each in _listed(fields.get("when"))), _listed(fields.get("paths"))
    if unknown := [condition for condition in when if condition not in _CONDITIONS]:
        raise LearntError(f"`when` does not know {unknown[0]!r}", f"Use {', '.join(_CONDITIONS)}.")
    if not 0 < len(checklist.strip()) <= _LONGEST_CHECKLIST:
        raise LearntError(f"A checklist has 1 to {_LONGEST_CHECKLIST:,} characters", "Correct the file.")
    domain, topic = (str(fields.get(key) or "") for key in ("domain", "topic"))
    return Reviewer(name, checklist.strip(), when or (() if paths else otherwise), paths, domain, topic)


def _listed(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else str(value or "").split(",")
    return tuple(filter(None, (str(item).strip() for item in items)))
