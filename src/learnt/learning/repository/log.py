"""The latest commits by people, and the files that they left."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from learnt.base import commits, git
from learnt.base.commits import Commit


@dataclass(frozen=True)
class Log:
    head: str = ""
    read: int = 0  # commits, those of bots included
    commits: tuple[Commit, ...] = ()  # by people, newest first
    files: frozenset[str] = frozenset()  # at HEAD

    @cached_property
    def by_file(self) -> dict[str, list[Commit]]:
        """The commits that changed each file that still exists."""
        found = defaultdict(list)
        for commit in self.commits:
            for path in commit.changed & self.files:
                found[path].append(commit)
        return dict(found)

    def has_folder(self, folder: str) -> bool:
        return any(path.startswith(folder) for path in self.files)


def read(root: Path, limit: int) -> Log:
    """Up to `limit` commits, merges aside. Empty outside a repository and before the first commit."""
    head = commits.resolve(root)
    if not head:
        return Log()
    latest = commits.read(root, limit, head=head)
    files = git.ask(root, "ls-tree", "-r", "-z", "--name-only", head).split("\0")
    by_people = tuple(commit for commit in latest if not commit.is_by_bot)
    return Log(head, len(latest), by_people, frozenset(filter(None, files)))
