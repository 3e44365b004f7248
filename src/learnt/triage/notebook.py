"""The verdicts on a pull request, so that none is paid for twice, and which of them the user has seen."""

import msgspec
from msgspec import Struct

from learnt.base.files import write_atomically
from learnt.forge.things import PullRequest
from learnt.review.diff import Diff
from learnt.store import documents, layout, lines
from learnt.store.projects import Project
from learnt.triage.gathering import Remark
from learnt.triage.verdicts import Item, Verdict


class _Page(Struct):
    code: str = ""  # the commit and the tree that the verdicts are about
    verdicts: dict[str, Verdict] = {}
    unrecorded: set[str] = set()  # from a dry run, which leaves the history alone
    shown: dict[str, str] = {}  # by comment, the tag that the user last saw; it outlasts a change of the code


class Notebook:
    """A cache: without it, comments are judged and shown again."""

    def __init__(self, project: Project, pull: PullRequest, diff: Diff) -> None:
        self._path = project.folder / layout.VERDICTS / f"{layout.digest(pull.url)}.json"
        page = documents.load_if_whole(self._path, _Page) or _Page()
        code = diff.head + diff.tree
        self._page = page if page.code == code else _Page(code, shown=page.shown)

    def verdict_on(self, remark: Remark) -> Verdict | None:
        return self._page.verdicts.get(_wording(remark))

    def note(self, item: Item) -> None:
        self._page.verdicts[_wording(item.remark)] = item.verdict
        self._page.unrecorded.add(_wording(item.remark))

    def take_unrecorded(self, items: list[Item]) -> list[Item]:
        found = [
            item
            for item in items
            if _wording(item.remark) in self._page.unrecorded and item.verdict == self.verdict_on(item.remark)
        ]
        self._page.unrecorded -= {_wording(item.remark) for item in items}
        return found

    def is_newly_disputed(self, item: Item) -> bool:
        """Whether it is now a false positive, though the user was last shown something else."""
        tag = item.verdict.tag
        return tag == "false-positive" and self._page.shown.get(item.remark.id, tag) != tag

    def mark_shown(self, items: list[Item]) -> None:
        self._page.shown |= {item.remark.id: item.verdict.tag for item in items}

    def save(self) -> None:
        if self._page.verdicts or self._page.shown:
            lines.make_folder(self._path.parent)
            write_atomically(self._path, msgspec.json.encode(self._page))


def _wording(remark: Remark) -> str:
    """Bots edit their comments, and a verdict holds only for the words that were judged."""
    return f"{remark.id} {layout.digest(remark.point.claim.enveloped())}"
