"""ECC's observe hook and instinct CLI, from the npm package that `.ci/install-agents` fetches."""

import json
import os
import shutil
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / ".tools/ecc/node_modules/ecc-universal"
_SKILL = PACKAGE / "skills/continuous-learning-v2"

OBSERVE_SCRIPT = ["bash", _SKILL / "hooks/observe.sh", "pre"]
STATUS = [sys.executable, _SKILL / "scripts/instinct-cli.py", "status"]


def is_available():
    return PACKAGE.is_dir() and all(map(shutil.which, ("node", "bash")))


def plugin_hook():
    """The command that its plugin registers, which reaches the script through Node."""
    groups = json.loads((PACKAGE / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    group = next(group for group in groups if group.get("id") == "pre:observe:continuous-learning")
    return ["bash", "-c", group["hooks"][0]["command"]]


def set_up(texts):
    """Inside a workspace: an instinct for each text, and no background observer."""
    folder = _store() / "instincts/personal"
    folder.mkdir(parents=True)
    settings = _store() / "config.json"
    settings.write_text(json.dumps({"observer": {"enabled": False}}))
    os.environ.update(
        CLV2_CONFIG=str(settings),
        CLV2_PYTHON_CMD=sys.executable,
        CLAUDE_PLUGIN_ROOT=str(PACKAGE),
        TMPDIR=str(Path.home()),
    )
    for number, text in enumerate(texts):
        fields = f'id: k{number}\ntrigger: "when working"\nconfidence: 0.8\ndomain: general'
        (folder / f"k{number}.yaml").write_text(f"---\n{fields}\n---\n\n## Action\n{text}\n")


def observations():
    return sum(len(path.read_text().splitlines()) for path in _store().rglob("observations.jsonl"))


def _store():
    return Path.home() / ".local/share/ecc-homunculus"
