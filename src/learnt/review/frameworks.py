"""The test framework that a finding's test stub is written for."""

from collections import Counter
from pathlib import PurePosixPath

from learnt.continuity.health.packages import Package
from learnt.continuity.health.tools import TOOLS
from learnt.review.diff import Diff

_LANGUAGES = {".py": "python", ".rb": "ruby", ".go": "go", ".rs": "rust"} | dict.fromkeys(
    (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte"), "node"
)
_NAMES = {"vitest": "Vitest", "jest": "Jest", "rspec": "RSpec", "go": "`go test`", "cargo": "`cargo test`"}
_MOST_FOLDERS = 30


def detect(diff: Diff) -> str:
    """For the language that changes most, from the nearest package outwards. Empty if there is none."""
    paths = [PurePosixPath(file.path) for file in diff.files]
    for language, _ in Counter(filter(None, (_LANGUAGES.get(path.suffix) for path in paths))).most_common():
        folders = (
            folder for path in paths if _LANGUAGES.get(path.suffix) == language for folder in path.parents
        )
        for folder in list(dict.fromkeys(map(str, folders)))[:_MOST_FOLDERS]:
            for tool in TOOLS:
                if (tool.language, tool.category) == (language, "test") and tool.is_used(
                    Package(diff.root, folder)
                ):
                    program = tool.command.split()[0]
                    return _NAMES.get(program, program)
    return ""
