"""Which files differ: from a base, or between the start and the end of a run."""

import re
from pathlib import Path

from learnt.base import git
from learnt.base.errors import LearntError

_LEFT_BY_TOOLS = re.compile(
    r"(?:^|/)(?:__pycache__|\.\w+_cache|\.hypothesis|\.tox|\.venv|node_modules|\.turbo|htmlcov|[^/]+\.egg-info)/"
    r"|(?:^|/)(?:\.coverage(?:\.[^/]+)?|coverage\.xml|\.eslintcache|[^/]+\.tsbuildinfo)$"
    r"|(?:^|/)target/(?:debug/|\.rustc_info\.json$)"
)
# Projects keep their own files under these names too, so only new ones are passed over.
_CREATED_BY_TOOLS = re.compile(r"(?:^|/)(?:(?:target|coverage)/|(?:Cargo|Gemfile|uv)\.lock$)")


def since(root: Path, base: str, tree: str) -> list[str]:
    """Committed or not, since the branch left `base`."""
    fork = git.ask(root, "merge-base", "--end-of-options", base, "HEAD")
    if not (fork and tree):
        raise LearntError(f"There is no commit in common with {base!r}", "Name another with --base.")
    return list(_differences(root, fork, tree))


def meanwhile(root: Path, before: str, after: str) -> list[str]:
    if before == after:
        return []
    return [
        file
        for file, status in _differences(root, before, after).items()
        if not _LEFT_BY_TOOLS.search(file) and not (status == "A" and _CREATED_BY_TOOLS.search(file))
    ]


def is_cache(path: str) -> bool:
    return _LEFT_BY_TOOLS.search(path) is not None


def _differences(root: Path, old: str, new: str) -> dict[str, str]:
    listing = git.output(root, "diff-tree", "-r", "-z", "--no-renames", "--name-status", old, new)
    fields = listing.decode(errors="replace").split("\0")[:-1]
    return dict(zip(fields[1::2], fields[::2], strict=True))
