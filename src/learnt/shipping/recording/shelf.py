"""Recordings in the store. A file's name says which tree it shows."""

from pathlib import Path

from learnt.store import layout
from learnt.store.projects import Project

_PREFIX = "recording-"


def names(tree: str) -> tuple[str, str]:
    stem = f"{_PREFIX}{tree[:12] or 'latest'}"
    return f"{stem}.mp4", f"{stem}.gif"


def for_tree(project: Project, tree: str) -> list[str]:
    """Of any branch or run, since the same files make the same app."""
    folders = [*project.folder.glob("qa/*"), *project.folder.glob(f"{layout.RUNS}/*/qa")]
    return [name for name in names(tree) if any((folder / name).is_file() for folder in folders)]


def drop_others(folder: Path, tree: str) -> None:
    for path in folder.glob(f"{_PREFIX}*"):
        if path.name not in names(tree):
            path.unlink(missing_ok=True)
