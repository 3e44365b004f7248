"""The branch that work is shipped to."""

from dataclasses import dataclass
from pathlib import Path

from learnt.base import git, worktree
from learnt.base.errors import LearntError, UsageError
from learnt.shipping.ship import merging
from learnt.workshop import remotes


@dataclass(frozen=True)
class Base:
    remote: str  # empty if there is none
    branch: str

    @property
    def ref(self) -> str:
        return f"{self.remote}/{self.branch}" if self.remote else self.branch


def find(root: Path, name: str | None = None) -> Base:
    if not worktree.is_root(str(root)):
        raise UsageError(f"{root} is not a git repository", "Run this inside one.")
    known = git.remotes(root)
    remote = known[0] if known else ""
    if name:
        return _named(root, name, known)
    if remote and (default := remotes.default_branch(root, remote)):
        return Base(remote, default)
    if not (branch := git.main_branch(root)[1] or git.branch(root)):
        raise UsageError("There is no branch to ship to", "Name one with --base.")
    return Base(remote, branch)


def latest(root: Path, base: Base) -> str:
    if base.remote:
        remotes.fetch(root, base.remote, base.branch)
    return last_seen(root, base)


def last_seen(root: Path, base: Base) -> str:
    """The base's commit, without asking the remote."""
    if not (commit := git.branch_tip(root, base.remote, base.branch)):
        raise LearntError(f"{base.ref} has no commit here", "Fetch it or commit to it, or name another base.")
    return commit


def bring_in(root: Path, base: Base) -> str:
    """Returns the base's commit, which is then an ancestor of HEAD."""
    merging.recover(root)
    commit = latest(root, base)
    if git.merge_base(root, commit) != commit:
        merging.merge(root, commit, base.ref)
    return commit


def _named(root: Path, name: str, known: list[str]) -> Base:
    remote = next((each for each in known if name.startswith(f"{each}/")), "")
    branch = name.removeprefix(f"{remote}/") if remote else name
    base = Base(remote or next(iter(known), ""), branch)
    is_valid = git.run(root, "check-ref-format", f"refs/heads/{branch}").returncode == 0
    if (
        not is_valid
        or branch == "HEAD"
        or branch.startswith("-")
        or not (base.remote or git.branch_tip(root, "", branch))
    ):
        raise UsageError(f"There is no branch {name!r}", "The base is a branch, such as main or origin/main.")
    return base
