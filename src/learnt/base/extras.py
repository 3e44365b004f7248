"""How to add an extra to this installation."""

import shlex
import sys
from pathlib import Path

# As in pyproject.toml. The installed metadata would be out of date in an editable installation.
_BROWSER = ["playwright>=1.48"]
PACKAGES = {
    "browser": _BROWSER,
    "design": [*_BROWSER, "numpy>=1.26", "pillow>=10.1"],
    "temporal": ["temporalio>=1.20"],
}


def next_step(extra: str) -> str:
    """Names the extra's packages, not `learnt[extra]`, which an installer would look for on PyPI."""
    command = [*_installer(), *PACKAGES[extra]]
    if sys.platform == "win32":  # unquoted, the > of a version would redirect
        return "Run `" + " ".join(f'"{word}"' if set(word) & set(" <>") else word for word in command) + "`."
    return f"Run `{shlex.join(command)}`."


def _installer() -> list[str]:
    from importlib.metadata import distribution

    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").is_file():
        return ["pipx", "inject", environment.name]
    if (distribution("learnt").read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "install", "--python", sys.executable]
    return [sys.executable, "-m", "pip", "install"]
