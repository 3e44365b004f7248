"""The fields and the body of a skill's or a command's file, however it was saved."""

import re
from pathlib import Path
from typing import Any

from learnt.base import bounded_toml
from learnt.base.files import open_text

_LONGEST_FILE = 200_000
_LONGEST_FRONTMATTER = 16_000
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_FLAGS = {"true": True, "false": False}


def read(path: Path) -> tuple[dict[str, Any], str]:
    """Nothing for a file that cannot be read: someone else's broken skill must not stop learnt."""
    text = head_of(path)
    if path.suffix == ".toml":
        fields = toml_in(text)
        return fields, str(fields.pop("prompt", ""))
    found = _FRONTMATTER.match(text)
    return (yaml_in(found[1]), text[found.end() :]) if found else ({}, text)


def head_of(path: Path) -> str:
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return ""
        with open_text(path, "replace") as file:
            return file.read(_LONGEST_FILE)
    except (OSError, ValueError):
        return ""


def toml_in(text: str) -> dict[str, Any]:
    try:
        return bounded_toml.loads(text)
    except ValueError:
        return {}


def yaml_in(text: str) -> dict[str, Any]:
    import yaml  # slow to import, and skills are read only when one has changed

    text = text[:_LONGEST_FRONTMATTER]
    if "<<" in text:  # merges that build on each other take exponential time
        return _field_by_field(text)
    try:
        fields = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        return _field_by_field(text)
    return fields if isinstance(fields, dict) else {}


def _field_by_field(text: str) -> dict[str, Any]:
    """Agents forgive what YAML does not, such as a colon in a description without quotes."""
    values = {key: " ".join(value.split()).lstrip(">|- ").strip("\"'") for key, value in _FIELD.findall(text)}
    return {key: _FLAGS.get(value, value) for key, value in values.items()}
