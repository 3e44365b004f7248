"""Files that change together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from learnt.base import subjects
from learnt.learning.repository import paths
from learnt.learning.repository.log import Log
from learnt.learning.repository.pattern import LEAST_COMMITS, LEAST_SHARE, Pattern, Support, listed

_LARGEST_GROUP = 6
_LEAST_ONE_WAY_SHARE = 0.9
_MOST_BUSY_SHARE = 0.3  # a file that changes in more of all commits follows anything by chance


def find(log: Log) -> Iterator[Pattern]:
    pairs = _frequent_pairs(log)
    grouped: set[str] = set()
    for group in _groups(log, pairs):
        grouped.update(group)
        pattern = _group_pattern(sorted(group), _together(log, group))
        # That a test mostly follows its code is no news; that it always does, is.
        if pattern.support.is_strong or not any(map(paths.is_test, group)):
            yield pattern
    for pair in pairs:
        leader, follower = sorted(pair, key=lambda path: len(log.by_file[path]))
        if leader not in grouped and (one_way := _one_way(log, leader, follower)):
            grouped.add(leader)
            yield one_way


def _frequent_pairs(log: Log) -> list[tuple[str, str]]:
    """The most frequent first. What only releases change together is a workflow."""
    busy = {path for path, commits in log.by_file.items() if len(commits) >= LEAST_COMMITS}
    busy = set(filter(paths.is_telling, busy))
    focused = (commit for commit in log.commits if not commit.is_sweeping and not subjects.is_release(commit))
    counts = Counter(pair for commit in focused for pair in combinations(sorted(commit.changed & busy), 2))
    return [pair for pair, count in counts.most_common() if count >= LEAST_COMMITS]


def _groups(log: Log, pairs: Sequence[tuple[str, str]]) -> Iterator[list[str]]:
    """Three files that move as one make one lesson, not three."""
    close = [pair for pair in pairs if _may_be_close(log, pair) and _together(log, pair).is_habit]
    taken: set[str] = set()
    for pair in close:
        if not taken.isdisjoint(pair):
            continue
        group = list(pair)
        for path in dict.fromkeys(path for other in close if pair[0] in other for path in other):
            if path not in taken and path not in group and _together(log, [*group, path]).is_habit:
                group.append(path)
        taken.update(group)
        if len(group) <= _LARGEST_GROUP:  # more are a build's output
            yield group


def _may_be_close(log: Log, pair: tuple[str, str]) -> bool:
    fewer, more = sorted(len(log.by_file[path]) for path in pair)
    return fewer >= LEAST_SHARE * more


def _together(log: Log, group: Sequence[str]) -> Support:
    touching = (commit for commit in log.commits if not commit.changed.isdisjoint(group))
    return Support.among(touching, lambda commit: commit.changed.issuperset(group))


def _group_pattern(group: Sequence[str], support: Support) -> Pattern:
    others, which = ("other", "either") if len(group) == 2 else ("others", "any of them")
    return Pattern(
        subject="+".join(group),
        key=" ".join([*map(paths.stem, group[:2]), "together"]),
        text=f"{listed(group)} change together: when you edit one, check the {others} "
        f"({support} that changed {which}).",
        support=support,
        type="architecture",
        files=tuple(group),
    )


def _one_way(log: Log, leader: str, follower: str) -> Pattern | None:
    if paths.is_test(leader) or paths.is_test(follower):
        return None
    if len(log.by_file[follower]) > _MOST_BUSY_SHARE * len(log.commits):
        return None
    support = Support.among(log.by_file[leader], lambda commit: follower in commit.changed)
    if not support.is_habit or support.share < _LEAST_ONE_WAY_SHARE:
        return None
    return Pattern(
        subject=f"{leader}>{follower}",
        key=f"{paths.stem(leader)} needs {paths.stem(follower)}",
        text=f"When you edit `{leader}`, check `{follower}` too ({support} that changed the first).",
        support=support,
        type="architecture",
        files=(leader,),
        named=(follower,),
    )
