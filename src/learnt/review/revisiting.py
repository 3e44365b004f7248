"""What a branch's last review spares the next: reviewers read only the files that have changed since."""

from collections.abc import Callable, Collection, Iterator, Sequence

from msgspec.structs import replace

from learnt.review import plans
from learnt.review.diff import Diff, FileChange
from learnt.review.outcome import DOUBTED_FROM
from learnt.review.quotes import Quotes
from learnt.review.reviewers import PROJECT_FOLDER
from learnt.store.reviews import Finding, Review


class Revisit:
    def __init__(self, earlier: Review | None, diff: Diff, quotes: Quotes) -> None:
        now = {file.path: file.identity for file in diff.files}
        # One that shares no file with this change was about another.
        self.earlier = earlier if earlier and earlier.files.keys() & now.keys() else None
        self._quotes = quotes
        self._files = now
        self._before = self.earlier.files if self.earlier else {}
        self._findings = self.earlier.findings if self.earlier else ()

    @property
    def is_unchanged(self) -> bool:
        return self._before == self._files

    @property
    def named_plan(self) -> list[str]:
        """The items of a plan that was given from outside the change."""
        if self.earlier is None or any(map(plans.is_plan_file, self._before)):
            return []
        return [item.text for item in self.earlier.plan]

    def unsatisfied(self, is_set_aside: Callable[[Finding], bool]) -> list[str]:
        """The reviewers that failed, or have an open finding: only they can say that all is well now."""
        passes = self.earlier.passes if self.earlier else ()
        return [each.name for each in passes if each.state == "failed"] + [
            name
            for each in self._findings
            if each.confidence >= DOUBTED_FROM and not is_set_aside(each)
            for name in each.reviewers
        ]

    def has_read(self, reviewer: str) -> bool:
        passes = self.earlier.passes if self.earlier else ()
        return any(each.name == reviewer and each.state in ("done", "reused") for each in passes)

    def unread(self, reviewer: str, files: Sequence[FileChange]) -> list[FileChange]:
        """A fault may be mended elsewhere, so a file with a finding is read again after any change."""
        if not self.has_read(reviewer):
            return list(files)
        if self.is_unchanged:
            return []
        doubted = {each.path for each in self.reported_by(reviewer)}
        # Taking a file's change back can break the rest, and a finding may be in a file that did not change.
        if self._before.keys() - self._files.keys() or doubted - self._files.keys():
            return list(files)
        changed = {path for path, identity in self._files.items() if self._before.get(path) != identity}
        if any(path.startswith(f"{PROJECT_FOLDER}/") for path in changed):  # a checklist may ask for more now
            return list(files)
        return [file for file in files if file.path in changed or file.path in doubted]

    def reported_by(self, reviewer: str) -> list[Finding]:
        return [
            each for each in self._findings if reviewer in each.reviewers and each.confidence >= DOUBTED_FROM
        ]

    def carried(self, answered: Collection[str]) -> Iterator[Finding]:
        """The findings that none of their reviewers was asked about again, while their code is there."""
        for finding in self._findings:
            reviewers = tuple(name for name in finding.reviewers if name not in answered)
            if reviewers and self.is_unchanged:
                yield replace(finding, reviewers=reviewers)
            elif reviewers and (place := self._quotes.locate(finding.path, finding.evidence, finding.line)):
                yield replace(finding, reviewers=reviewers, line=place.line, code=place.code)

    def fixed(self, findings: Sequence[Finding]) -> list[Finding]:
        """Not only no longer reported: the code around it has changed too."""
        reported = {(each.path, each.category) for each in findings if each.confidence >= DOUBTED_FROM}
        return [
            each
            for each in self._findings
            if each.confidence >= DOUBTED_FROM
            and each.path in self._files
            and (each.path, each.category) not in reported
            and (
                (place := self._quotes.locate(each.path, each.evidence, each.line)) is None
                or place.code != each.code
            )
        ]
