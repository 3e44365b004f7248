"""The commands that install a project's dependencies into one worktree, and nowhere else."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from learnt.base import bounded_toml
from learnt.continuity.toolchain.detection import detect
from learnt.continuity.toolchain.manifest import Manifest, table_at

_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
_NODE_LOCKS = {
    "npm install": ("npm ci", "package-lock.json", "npm-shrinkwrap.json"),
    "pnpm install": ("pnpm install --frozen-lockfile", "pnpm-lock.yaml"),
    "yarn install": ("yarn install --frozen-lockfile", "yarn.lock"),
    "bun install": ("bun install --frozen-lockfile", "bun.lock", "bun.lockb"),
}
_PYTHON_LOCKS = {
    "uv sync": "uv sync --frozen",
    "poetry install": "poetry install --no-interaction",
    "pdm install": "pdm sync",
}
_NODE_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")
# Each would send an install to somewhere outside the worktree.
_ELSEWHERE = ("CONDA_PREFIX", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_PYTHON", "UV_SYSTEM_PYTHON")


def detected(worktree: Path) -> list[str]:
    """Only the usual commands of package managers: a `make setup` or a line of CI may install anywhere."""
    lines = [each.line for each in detect(worktree, usual_only=True).commands if each.purpose == "set-up"]
    if any(line in _PYTHON_LOCKS for line in lines):
        lines = [line for line in lines if not line.startswith("pip ")]
    commands = [command for line in lines for command in _adapted(worktree, line)]
    return list(dict.fromkeys(commands))


def environment(worktree: Path) -> dict[str, str]:
    """One in which the worktree's `.venv` is the active one, even before it exists."""
    venv = str(worktree / ".venv")
    inherited = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    return inherited | {
        "PATH": os.pathsep.join([str(Path(venv, _PROGRAMS)), os.environ.get("PATH", os.defpath)]),
        "VIRTUAL_ENV": venv,
        "UV_PROJECT_ENVIRONMENT": venv,
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        "PIP_REQUIRE_VIRTUALENV": "true",
        "PIP_USER": "false",
    }


def _adapted(worktree: Path, line: str) -> list[str]:
    if line in _NODE_LOCKS:
        frozen, *locks = _NODE_LOCKS[line]
        if not any(map(_data(worktree, "package.json").get, _NODE_DEPENDENCIES)):
            is_workspace = (worktree / "pnpm-workspace.yaml").is_file()
            if not is_workspace:
                return []
        return [frozen if any((worktree / lock).is_file() for lock in locks) else line]
    if line == "uv sync":
        return [_PYTHON_LOCKS[line]]
    if line in _PYTHON_LOCKS:
        return [_new_venv(), _PYTHON_LOCKS[line]]
    if line.startswith("pip "):
        python = Path(".venv", _PROGRAMS, "python")
        return [_new_venv(), f"{python} -m {line}"] if _has_requirements(worktree, line) else []
    return [line]


def _new_venv() -> str:
    python = shutil.which("python3") or sys.executable
    quoted = f'"{python}"' if sys.platform == "win32" else shlex.quote(python)
    return f"{quoted} -I -m venv .venv"


def _has_requirements(worktree: Path, line: str) -> bool:
    if " -r " in line:
        listed = Manifest(worktree, line.split()[-1]).lines()
        return any(text.partition("#")[0].strip() for _, text in listed)
    project = table_at(_data(worktree, "pyproject.toml"), "project")
    return bool("[" in line or project.get("dependencies") or "dependencies" in str(project.get("dynamic")))


def _data(worktree: Path, name: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        text = Manifest(worktree, name).text
        return table_at(bounded_toml.loads(text) if name.endswith(".toml") else msgspec.json.decode(text))
    return {}
