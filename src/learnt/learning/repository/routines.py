"""Recurring workflows: what else a release, a feature or a new file in a folder needs."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from learnt.base import subjects
from learnt.base.commits import Commit
from learnt.learning.repository import paths
from learnt.learning.repository.log import Log
from learnt.learning.repository.pattern import LEAST_COMMITS, LEAST_SHARE, Pattern, Support, listed

_MOST_STEPS = 4
_MOST_SHARE_ELSEWHERE = 0.3  # a file that changes anyway is no step of this task
# The kinds of commit that may need a changelog entry, the widest first.
_LOGGED_CHANGES: dict[str, Callable[[Commit], bool]] = {
    "that changed source code": lambda commit: any(map(paths.is_source, commit.changed)),
    "with a feature or a fix": lambda commit: subjects.is_feature(commit) or subjects.is_fix(commit),
    "with a feature": subjects.is_feature,
}


def find(log: Log) -> Iterator[Pattern]:
    yield from _release(log)
    yield from _changelog(log)
    for folder, commits in _additions(log).items():
        yield from _addition(log, folder, commits)


def _release(log: Log) -> Iterator[Pattern]:
    releases = list(filter(subjects.is_release, log.commits))
    steps, support = _steps(log, releases, lambda path: paths.is_telling(path) or _is_named_changelog(path))
    if len(steps) > 1:  # that a release changes the one file with the version is no news
        yield Pattern(
            subject="release",
            key="release files",
            text=f"To release a version, update {listed(steps)} in one commit "
            f"({support} that made a release).",
            trigger="when releasing, or bumping the version",
            support=support,
            domain="workflow",
            named=tuple(steps),
        )


def _changelog(log: Log) -> Iterator[Pattern]:
    changelogs = sorted(filter(_is_named_changelog, log.by_file))
    changelog = max(changelogs, key=lambda path: len(log.by_file[path]), default="")
    for which, is_logged in _LOGGED_CHANGES.items() if changelog else ():
        cases = [commit for commit in log.commits if is_logged(commit) and not subjects.is_release(commit)]
        support = Support.among(cases, lambda commit: changelog in commit.changed)
        if support.is_habit:
            yield Pattern(
                subject="changelog",
                key="changelog entry",
                text=f"Add the entry to `{changelog}` in the same commit as the change ({support} {which}).",
                trigger="before `git commit` of a feature or a fix",
                support=support,
                domain="workflow",
                named=(changelog,),
            )
            return


def _is_named_changelog(path: str) -> bool:
    return paths.is_changelog(path) and paths.can_be_named(path)


def _additions(log: Log) -> dict[str, list[Commit]]:
    """The commits that added a file directly to each folder."""
    found = defaultdict(list)
    for commit in log.commits:
        for folder in sorted({posixpath.dirname(path) for path in commit.added} - {""}):
            found[f"{folder}/"].append(commit)
    return {folder: commits for folder, commits in found.items() if len(commits) >= LEAST_COMMITS}


def _addition(log: Log, folder: str, commits: Sequence[Commit]) -> Iterator[Pattern]:
    if paths.is_test(folder) or not paths.is_telling(folder):
        return
    steps, support = _steps(log, commits, paths.is_telling)
    if steps and log.has_folder(folder):
        yield Pattern(
            subject=f"add:{folder}",
            key=f"adding {paths.stem(folder.rstrip('/'))}",
            text=f"When you add a file to `{folder}`, also update {listed(steps)} "
            f"({support} that added one).",
            support=support,
            domain="workflow",
            files=(folder,),
            named=tuple(steps),
        )


def _steps(log: Log, commits: Sequence[Commit], may_be: Callable[[str], bool]) -> tuple[list[str], Support]:
    """The files that these commits, unlike others, have a habit of changing all at once."""
    counts = Counter(path for commit in commits for path in commit.changed & log.files)
    usual = [path for path, count in counts.items() if count >= LEAST_SHARE * len(commits) and may_be(path)]
    most_elsewhere = _MOST_SHARE_ELSEWHERE * (len(log.commits) - len(commits))
    steps: list[str] = []
    for path in sorted(usual, key=lambda path: (-counts[path], path)):
        is_particular = len(log.by_file[path]) - counts[path] <= most_elsewhere
        if is_particular and len(steps) < _MOST_STEPS and _changing(commits, [*steps, path]).is_habit:
            steps.append(path)
    return sorted(steps), _changing(commits, steps)


def _changing(commits: Sequence[Commit], files: Sequence[str]) -> Support:
    return Support.among(commits, lambda commit: commit.changed.issuperset(files))
