"""Reads every file that has a reader. A new tool is one module, or one marker, and one row here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import yaml

from learnt.continuity.toolchain import markers, node, pipelines, python, rust, tasks
from learnt.continuity.toolchain.facts import Command, Description, EntryPoint, Fact, Purpose
from learnt.continuity.toolchain.manifest import Manifest

Reader = Callable[[Manifest], Iterable[Fact]]

# By glob, in the order in which a contributor would reach for their commands.
_READERS: dict[str, Reader] = {
    "[Mm]akefile": tasks.read_makefile,
    "GNUmakefile": tasks.read_makefile,
    "[Jj]ustfile": tasks.read_justfile,
    "package.json": node.read,
    "pyproject.toml": python.read,
    "Cargo.toml": rust.read,
    **dict.fromkeys(markers.COMMANDS, markers.read),
    ".github/workflows/*.y*ml": pipelines.read_yaml,
    ".gitlab-ci.yml": pipelines.read_yaml,
    ".circleci/config.yml": pipelines.read_yaml,
    ".travis.yml": pipelines.read_yaml,
    "azure-pipelines.yml": pipelines.read_yaml,
    ".ci/run": pipelines.read_shell,
}


@dataclass(frozen=True)
class Toolchain:
    commands: list[Command]  # by purpose; within one, those that the project declares come first
    entry_points: list[EntryPoint]
    description: Description | None
    problems: list[str]  # files that could not be read


def detect(root: Path, *, usual_only: bool = False) -> Toolchain:
    """`usual_only` leaves out the commands that the project itself declares."""
    facts: list[Fact] = []
    problems = []
    for manifest, read in _manifests(root):
        try:
            facts += list(read(manifest))
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            problems.append(f"{manifest.name} could not be read: {' '.join(str(error).split())}")
    commands = [fact for fact in facts if isinstance(fact, Command)]
    return Toolchain(
        commands=_in_order(each for each in commands if not (usual_only and each.is_declared)),
        entry_points=[fact for fact in facts if isinstance(fact, EntryPoint)],
        description=next((fact for fact in facts if isinstance(fact, Description)), None),
        problems=problems,
    )


def is_own_file(root: Path, path: Path) -> bool:
    """A link that came with a clone could point at anything on this machine."""
    return path.is_file() and path.resolve().is_relative_to(root.resolve())


def _manifests(root: Path) -> Iterator[tuple[Manifest, Reader]]:
    for pattern, read in _READERS.items():
        for path in sorted(root.glob(pattern)):
            if is_own_file(root, path):
                yield Manifest(root, path.relative_to(root).as_posix()), read


def _in_order(commands: Iterable[Command]) -> list[Command]:
    purposes = get_args(Purpose)
    distinct: dict[str, Command] = {}
    for command in sorted(commands, key=lambda each: (purposes.index(each.purpose), not each.is_declared)):
        distinct.setdefault(command.line, command)
    return list(distinct.values())
