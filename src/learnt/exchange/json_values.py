"""JSON that is spread over lines: an array of records, or objects one after another."""

import json
import re
from collections.abc import Iterator

from learnt.agents.payload import encodable
from learnt.base.errors import LearntError

DEEPEST = 30
# A comment, or the fence that a chat puts around JSON.
ASIDE = r"(?://|#|```).*"

_HOPELESS = 1000  # levels; the braces of such a record are not followed to its end
_TOO_DEEP = f"The record is nested too deeply: more than {DEEPEST} levels"
_DECODER = json.JSONDecoder(strict=False)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[{}]')
_BETWEEN_RECORDS = re.compile(rf"(?P<aside>{ASIDE})|\{{|[^\s,\[\]\ufeff][^{{\n]*")
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])')


def numbered_objects(text: str) -> Iterator[tuple[int, str]]:
    """Each outermost object and any stray text, found by braces, so that a broken record costs no other."""
    line, counted = 1, 0
    for start, end in _spans(text):
        line += text.count("\n", counted, start)
        counted = start
        yield line, text[start:end]


def decode(text: str) -> object:
    try:
        value = _loads(text)
    except RecursionError as error:
        raise LearntError(_TOO_DEEP) from error
    except ValueError as error:
        cause = getattr(error, "msg", "a number is too long").removesuffix(" at").removesuffix(" starting")
        raise LearntError(f"The record is not valid JSON ({cause})") from error
    if text.count("{") + text.count("[") > DEEPEST and _is_too_deep(value):
        raise LearntError(_TOO_DEEP)
    return _mended(value) if _SURROGATE.search(text) else value


def _mended(value: object) -> object:
    """JavaScript leaves half an emoji where it cuts a string short, and nothing can store that."""
    return json.loads(encodable(json.dumps(value, ensure_ascii=False)))


def _is_too_deep(value: object, depth: int = 1) -> bool:
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth > DEEPEST or any(_is_too_deep(item, depth + 1) for item in items)


def _loads(text: str) -> object:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        return _DECODER.decode(_STRING_OR_LAST_COMMA.sub(r"\1", text).rstrip().removesuffix(","))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while stray := _BETWEEN_RECORDS.search(text, position):
        start = stray.start()
        position = _end_of_object(text, start) if stray[0] == "{" else stray.end()
        if not stray["aside"]:
            yield start, position


def _end_of_object(text: str, start: int) -> int:
    """An object that was never closed ends where the next begins at the same indentation."""
    opening = _opening(text, start)
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == "{":
            if depth and opening and text.endswith(opening, start, token.start()) and _is_torn(text, token):
                return token.start()
            depth += 1
            if depth > _HOPELESS:
                following = text.find(f"{opening}{{", token.end()) if opening else -1
                return len(text) if following < 0 else following
        elif token[0] == "}":
            depth -= 1
            if not depth:
                return token.end()
    return len(text)


def _opening(text: str, start: int) -> str:
    """The line break and indentation before an object that starts its line."""
    _, newline, indentation = ("\n" + text[max(start - 80, 0) : start]).rpartition("\n")
    return "" if indentation.strip() else newline + indentation


def _is_torn(text: str, brace: re.Match[str]) -> bool:
    return not text[max(brace.start() - 80, 0) : brace.start()].rstrip().endswith((":", "["))
