"""How much was committed, by whom, and how much of it was repair."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from learnt.app.retro.period import MOST_COMMITS, Fact, Period, share
from learnt.app.retro.wording import listed
from learnt.base.wording import counted
from learnt.continuity import regressions
from learnt.learning.repository import paths

_MOSTLY_FIXES = 0.5


@dataclass(frozen=True)
class Commits:
    count: int
    by_bots: int
    truncated: bool
    authors: dict[str, int]
    changed_files: int
    with_tests: int
    fixes: int
    reverts: int
    fix_ratio: float | None

    def facts(self) -> Iterator[Fact]:
        if self.truncated:
            yield "", f"Only the latest {MOST_COMMITS:,} commits were read."
        if self.fix_ratio is None:
            yield "", "No commits by people." if self.by_bots else "No commits."
            return
        bots = f"; {self.by_bots:,} more by bots" if self.by_bots else ""
        yield (
            "commits",
            f"{self.count:,} in {counted(self.changed_files, 'file')}, {self.with_tests:,} with tests{bots}",
        )
        yield "authors", listed(self.authors)
        remark = ": most of the work was repair" if self.fix_ratio > _MOSTLY_FIXES else ""
        yield "fix ratio", f"{self.fix_ratio:.0%} ({self.fixes:,} of {self.count:,}){remark}"
        yield "reverts", f"{self.reverts:,}"


def measure(period: Period) -> Commits:
    commits = period.commits
    kinds = Counter(map(regressions.kind_of, commits))
    return Commits(
        count=len(commits),
        by_bots=sum(commit.is_by_bot for commit in period.all_commits),
        truncated=len(period.all_commits) == MOST_COMMITS,
        authors=dict(Counter(commit.author.rpartition(" <")[0] for commit in commits).most_common()),
        changed_files=len({path for commit in commits for path in commit.changed}),
        with_tests=sum(any(map(paths.is_test, commit.changed)) for commit in commits),
        fixes=kinds["fix"],
        reverts=kinds["revert"],
        fix_ratio=share(kinds["fix"], len(commits)),
    )
