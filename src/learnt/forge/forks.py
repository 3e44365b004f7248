"""Whose repository a local branch is pushed to."""

import re
from pathlib import Path

from learnt.base import git

_OWNER = re.compile(r"(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:)([\w.-]+)/[^/]+/?")


def push_owner(root: Path, branch: str) -> str:
    """Empty unless the remotes have several owners, as a fork and its upstream do."""
    owners = {
        name: found[1].lower()
        for name in (git.ask(root, "remote") or "").split()
        if (found := _OWNER.fullmatch(git.ask(root, "config", f"remote.{name}.url") or ""))
    }
    if len(set(owners.values())) < 2:
        return ""
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    return owners.get(next(filter(None, (git.ask(root, "config", key) for key in keys)), "origin"), "")
