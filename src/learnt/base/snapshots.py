"""The working tree as a git tree object, so that a result can name exactly what it measured."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.base import git, worktree

_MANY_FILES = 500
# Much faster than a file for each object. Only for many, since every pack brings `git gc` nearer.
_ONE_PACK = ("-c", "core.bigFileThreshold=1", "-c", "pack.compression=0")


def tree(root: Path) -> str:
    """The id of a tree with every file that git does not ignore, as it is on disk; empty outside git.

    It equals `HEAD^{tree}` when nothing is uncommitted. The user's own index is not touched.
    """
    if not worktree.is_root(str(root)):
        return ""
    own_index = git.own_path(root, "index")
    with TemporaryDirectory(prefix="learnt-") as folder:
        index = Path(folder, "index")
        if own_index.exists():
            shutil.copy2(own_index, index)  # its file times spare git from reading every file
        scratch = {"GIT_INDEX_FILE": str(index)}
        options = ("-c", "core.safecrlf=false", *(_ONE_PACK if _has_many_changes(root) else ()))
        # Unreadable files and nested repositories without a commit are passed over.
        git.run(root, *options, "add", "--all", "--ignore-errors", variables=scratch)
        return git.output(root, "write-tree", variables=scratch).decode().strip()


def _has_many_changes(root: Path) -> bool:
    changed = git.ask(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
    return changed.count("\0") >= _MANY_FILES
