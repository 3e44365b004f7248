"""Edits JSON with comments in place. Removing what was appended restores every character."""

import json
import re
from dataclasses import dataclass
from typing import Any

Keys = tuple[str | int, ...]

# What is never closed matches too, or the search would start again at each later opening.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r'\n([ \t]+)"')
_LINE_BREAK = re.compile(r"\r?\n")
_DECODER = json.JSONDecoder()


@dataclass
class _Span:
    start: int  # of the key, in an object
    value_start: int
    end: int


class JsonText:
    """Raises `json.JSONDecodeError`, with the line and column, for text that is not JSON."""

    text: str
    value: Any

    def __init__(self, text: str) -> None:
        self._load(text)

    def append(self, keys: Keys, value: object, name: str | None = None) -> None:
        """Add a last item to the array at `keys`, or one called `name` to the object there."""
        container = self._span(keys)
        opening, closing = container.value_start, container.end - 1
        last = max(self._children(container).values(), key=lambda span: span.end, default=None)
        inside = self.text[opening + 1 : closing]
        position = opening + 1 + len(inside.rstrip())  # after any comments, which stay with their item
        label = "" if name is None else f"{json.dumps(name)}: "
        if "\n" in inside or (not inside.strip() and self._is_laid_out()):
            indent = self._indent_at(opening) + self._indent_unit()
            if last and "\n" in self.text[opening : last.start]:
                indent = self._indent_at(last.start)
            lines = "\n" + label + json.dumps(value, indent=self._indent_unit(), ensure_ascii=False)
            item = lines.replace("\n", self._newline() + indent)
            item += "" if inside.strip() else self._newline() + self._indent_at(opening)
        else:
            item = (" " if last else "") + label + json.dumps(value, ensure_ascii=False)
        before = self.text[:position]
        if last and "," in self._uncommented[last.end : closing]:
            item += ","
        elif last:
            before = f"{before[: last.end]},{before[last.end :]}"
        self._load(before + item + self.text[position:])

    def remove(self, keys: Keys) -> None:
        container, item = self._span(keys[:-1]), self._span(keys)
        opening, closing = container.value_start, container.end - 1
        before, after = self.text[: item.start], self.text[item.end :]
        if self._uncommented[item.end : closing].lstrip().startswith(","):
            comma = self._uncommented.index(",", item.end) - item.end
            after = after[:comma] + after[comma + 1 :]
        elif (comma := self._uncommented.rfind(",", opening, item.start)) >= 0:
            before = before[:comma] + before[comma + 1 :]
        if not _ends_in_line_comment(before.rstrip()) or after.lstrip(" \t").startswith(("\r", "\n")):
            before = before.rstrip()
        if len(before) == opening + 1 and after.lstrip().startswith(("]", "}")):
            line_break = _LINE_BREAK.match(after)
            after = after[line_break.end() :].removeprefix(self._indent_at(opening)) if line_break else after
        self._load(before + after)

    def is_plain(self) -> bool:
        """Whether it has neither comments nor trailing commas."""
        return self.text == self._strict

    def offset(self, keys: Keys) -> int:
        return self._span(keys).value_start

    def _load(self, text: str) -> None:
        # Blanking keeps every offset, so the standard parser can both check and locate.
        self._uncommented = _COMMENT.sub(_blanked, text)
        self._strict = _TRAILING_COMMA.sub(_blanked, self._uncommented)
        self.value = json.loads(self._strict)
        self.text = text

    def _span(self, keys: Keys) -> _Span:
        start = self._skip(0)
        span = _Span(start, start, len(self._strict.rstrip()))
        for key in keys:
            span = self._children(span)[key]
        return span

    def _children(self, container: _Span) -> dict[str | int, _Span]:
        children: dict[str | int, _Span] = {}
        end = container.value_start + 1
        while (start := self._skip(end)) < container.end - 1:
            key, value_start = len(children), start
            if self._strict[container.value_start] == "{":
                key, key_end = _DECODER.raw_decode(self._strict, start)
                value_start = self._skip(key_end)
            end = _DECODER.raw_decode(self._strict, value_start)[1]
            children[key] = _Span(start, value_start, end)
        return children

    def _skip(self, position: int) -> int:
        return position + len(_prefix(_SEPARATORS, self._strict, position))

    def _is_laid_out(self) -> bool:
        return "\n" in self.text.strip() or not self.value

    def _indent_at(self, position: int) -> str:
        return _prefix(_INDENT, self.text, self.text.rfind("\n", 0, position) + 1)

    def _indent_unit(self) -> str:
        found = _FIRST_INDENT.search(self.text)
        return found[1] if found else "  "

    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


def _prefix(pattern: re.Pattern[str], text: str, position: int) -> str:
    found = pattern.match(text, position)
    return found[0] if found else ""


def _ends_in_line_comment(text: str) -> bool:
    return any(found[0].startswith("//") and found.end() == len(text) for found in _COMMENT.finditer(text))
