"""Files whose changes are reverted, or that are fixed, again and again."""

from collections.abc import Iterator

from learnt.base import subjects
from learnt.learning.repository import paths
from learnt.learning.repository.log import Log
from learnt.learning.repository.pattern import LEAST_COMMITS, Pattern, Support

_LEAST_REVERTS = 2
_LEAST_REVERTED_SHARE = 0.15
_LEAST_FIXED_SHARE = 0.5
_TIMES_THE_USUAL = 1.5  # where most commits are called fixes, a file has to stand out from that
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")


def find(log: Log) -> Iterator[Pattern]:
    reverts = {commit.id for commit in log.commits if subjects.is_revert(commit)}
    fixes = {commit.id for commit in log.commits if subjects.is_fix(commit)}
    for path in sorted(filter(_can_break, log.by_file)):
        commits = log.by_file[path]
        reverted = Support.among(commits, lambda commit: commit.id in reverts)
        fixed = Support.among(commits, lambda commit: commit.id in fixes)
        others = len(log.commits) - fixed.total
        usual_share = (len(fixes) - fixed.count) / others if others else 0.0
        least_share = max(_LEAST_FIXED_SHARE, _TIMES_THE_USUAL * usual_share)
        if reverted.focused >= _LEAST_REVERTS and reverted.share >= _LEAST_REVERTED_SHARE:
            yield _pattern(path, f"Changes to `{path}` get reverted", "reverts", reverted)
        elif fixed.focused >= LEAST_COMMITS and fixed.share >= least_share:
            yield _pattern(path, f"`{path}` is fixed again and again", "fixes", fixed)


def _can_break(path: str) -> bool:
    return paths.is_telling(path) and not paths.is_test(path) and paths.extension(path) not in _PROSE


def _pattern(path: str, claim: str, what: str, support: Support) -> Pattern:
    return Pattern(
        subject=path,
        key=f"{paths.stem(path)} {what}",
        text=f"{claim}: read its `git log` before you edit it, and test the change "
        f"({support} that changed it were {what}).",
        support=support,
        type="pitfall",
        domain="debugging",
        files=(path,),
    )
