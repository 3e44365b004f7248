"""The fields between a file's `---` lines. Agents write them freehand, so they are often not quite YAML."""

import re
from typing import Any

from learnt.base.errors import LearntError

LONGEST = 100_000

FIELD = re.compile(r"""["']?([^\W\d][\w -]{0,60}?)["']?[ \t]*[:：]""")
_OPENING = re.compile(r"\s*-{3,}[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*\r?(?:\n|\Z)", re.MULTILINE)
_SIMPLY_QUOTED = re.compile(r'"[^"\\]*"' r"|'[^']*'|“[^”]*”")
_YAML_SIGNS = tuple("\"'[{|>&*!#")
_NULLS = ("", "~", "null")
# Stricter than YAML, which would cut "Closes #12" short.
_COMMENT = re.compile(r"\s#\s.*")
_ITEM = re.compile(r"^[ \t]*- +(.*)", re.MULTILINE)


def split(text: str, *, simple_only: bool = False) -> tuple[dict[str, Any], str]:
    """The fields and the body. Scalars stay text; frontmatter that is over a limit is refused.

    With `simple_only`, the fields that take a YAML parser are None, and nothing is refused.
    """
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    if closing := _CLOSING.search(text, opening.end()):
        block, body = text[opening.end() : closing.start()], text[closing.end() :]
    else:
        block, _, body = text[opening.end() :].partition("\n\n")
    fields = _simple_values(_written_values(block)) if simple_only else parse(block)
    return (fields, body) if fields or not block.strip() else ({}, text)


def parse(block: str) -> dict[str, Any]:
    """A field that is not valid YAML is taken as it stands, and costs no other."""
    if len(block) > LONGEST:
        raise LearntError(f"The frontmatter is longer than {LONGEST:,} characters")
    written = _written_values(block)
    fields = _simple_values(written)
    harder = [name for name, value in fields.items() if value is None]
    whole = _mapping(block) if harder or not fields else {}
    for name in harder:
        fields[name] = whole[name] if name in whole else _alone(written[name])
    return whole | fields


def _simple_values(written: dict[str, str]) -> dict[str, Any]:
    return {name: _one_line(value) for name, value in written.items()}


def _written_values(block: str) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in block.splitlines():
        if field := FIELD.match(line):
            lines = values[field[1]] = [line[field.end() :]]
        elif not line.startswith("#"):
            lines.append(line)
    return {name: "\n".join(lines).rstrip() for name, lines in values.items()}


def _one_line(written: str) -> str | None:
    """The value, if it takes no YAML parser to read it."""
    value = written.strip()
    if "\n" in written:
        return None
    if _SIMPLY_QUOTED.fullmatch(value):
        return value[1:-1]
    if value.startswith(_YAML_SIGNS) or value.lower() in _NULLS:
        return None
    return _COMMENT.sub("", value).rstrip()


def _alone(written: str) -> Any:
    if mapping := _mapping(f"value: {written}"):
        return mapping["value"]
    if written.lstrip().startswith("- "):
        return [_unquoted(item) for item in _ITEM.findall(written)]
    value = " ".join(written.split())
    if value.startswith("[") and value.endswith("]"):
        return [_unquoted(item) for item in value[1:-1].split(",")]
    return _unquoted(value)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if text.startswith(("'", '"')) and text.endswith(text[0]) else text


def _mapping(text: str) -> dict[str, Any]:
    from learnt.base.bounded_yaml import InvalidYamlError, load_all  # slow to import, and often not needed

    try:
        documents = load_all(text)
    except InvalidYamlError:
        return {}
    return documents[0] if documents and isinstance(documents[0], dict) else {}
