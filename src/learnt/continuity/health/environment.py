"""Where a project's tools are, and the variables that keep them from watching or fetching themselves."""

import os
import shutil
import sys
from pathlib import Path

_SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
_TOOL_FOLDERS = (f".venv/{_SCRIPTS}", f"venv/{_SCRIPTS}", "node_modules/.bin")
_VARIABLES = {
    "CI": "true",
    "NO_COLOR": "1",
    "COLUMNS": "200",  # pytest cuts its messages to fit
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",  # so that a check that hangs has said where
    "UV_NO_SYNC": "1",
    "GOTOOLCHAIN": "local",
    "RUSTUP_AUTO_INSTALL": "0",
    "COREPACK_ENABLE_NETWORK": "0",
    "npm_config_yes": "false",
    "npm_config_update_notifier": "false",
    "npm_config_manage_package_manager_versions": "false",
    "npm_config_bail": "false",  # `pnpm -r` would stop at the first package that fails
}
# Git sets its own inside its hooks, where they would point the project's tests at this repository.
_DROPPED = ("FORCE_COLOR", "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


def environment_for(root: Path, folder: str) -> dict[str, str]:
    own = [base / name for base in (root / folder, root) for name in _TOOL_FOLDERS if (base / name).is_dir()]
    path = os.pathsep.join([*map(str, own), os.environ.get("PATH", os.defpath)])
    inherited = {name: value for name, value in os.environ.items() if name not in _DROPPED}
    return inherited | _VARIABLES | {"PATH": path}


def is_installed(root: Path, folder: str, program: str) -> bool:
    return shutil.which(program, path=environment_for(root, folder)["PATH"]) is not None


def own_program(root: Path, folder: str, program: str) -> str:
    """The project's own copy as a path from `folder`, so that the command works when pasted; else empty."""
    for base in (root / folder, root):
        for name in _TOOL_FOLDERS:
            if shutil.which(program, path=base / name):
                return os.path.relpath(base / name / program, root / folder)
    return ""
