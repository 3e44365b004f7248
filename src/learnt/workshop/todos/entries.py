"""The open entries of a Markdown list of todos."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*")
_CHECKBOX = re.compile(r"\[([ xX~-]?)\](?:\s+|$)")
_FIELD = re.compile(r"^[^\w\n]*\*\*(?:What|Why|Priority)(?::\*\*|\*\*:)", re.M | re.I)
_COMPLETED_FIELD = re.compile(r"^[^\w\n]*\*\*Completed(?::\*\*|\*\*:)", re.M | re.I)
_COMPLETED_SECTION = re.compile(
    r"\W*(?:recently )?(?:completed?|done|finished)(?: (?:items|tasks|todos|work))?\W*(?:\(.*\))?", re.I
)
_STRUCK = re.compile(r"[*_]*~~.+~~|✅")
_LISTS = ("bullet_list", "ordered_list")
_ENTRY_LEVEL = 3


@dataclass(frozen=True)
class Entry:
    title: str
    text: str  # all of it, with the title
    line: int


def open_entries(markdown: str) -> Iterator[Entry]:
    markdown = markdown.replace("\xa0", " ")  # pasted text has no-break spaces
    lines = markdown.split("\n")
    blocks = SyntaxTreeNode(MarkdownIt().parse(markdown)).children
    position = 0
    while position < len(blocks):
        block = blocks[position]
        position += 1
        if block.type in _LISTS:
            yield from _items(block, lines)
        elif level := _level(block):
            body, title = _below(level, map(blocks.__getitem__, range(position, len(blocks)))), _words(block)
            box = _CHECKBOX.match(title)
            if _COMPLETED_SECTION.fullmatch(title) or _is_closed(title):
                position += len(body)
            elif box or _is_entry(level, body):
                position += len(body)
                title = title[box.end() :] if box else title
                rest = lines[_span(block)[1] : _span([block, *body][-1])[1]]
                text = "\n".join([title, *rest]).strip()
                if title and not _COMPLETED_FIELD.search(text):
                    yield Entry(title, text, _span(block)[0] + 1)


def _level(block: SyntaxTreeNode) -> int:
    # A rule right under an entry's fields makes a heading of them, by Markdown's rules alone.
    return int(block.tag[1]) if block.type == "heading" and not _FIELD.search(_words(block)) else 0


def _below(level: int, blocks: Iterable[SyntaxTreeNode]) -> list[SyntaxTreeNode]:
    """Without the rules that set it off from the next, which would tie its text to its place."""
    body = list(takewhile(lambda block: not 0 < _level(block) <= level, blocks))
    while body and body[-1].type == "hr":
        body.pop()
    return body


def _is_entry(level: int, body: list[SyntaxTreeNode]) -> bool:
    """A heading is otherwise a section."""
    own = list(takewhile(lambda block: not _level(block), body))
    if level < _ENTRY_LEVEL:
        return level > 1 and len(own) == len(body) and any(_FIELD.match(_words(each)) for each in own)
    items = [item for block in own if block.type in _LISTS for item in block.children]
    if any(_FIELD.match(_words(each)) for each in items) or any(
        _FIELD.search(_words(each)) for each in own if each.type not in _LISTS
    ):
        return True
    return len(own) == len(body) and not items and any(block.type == "paragraph" for block in own)


def _items(listing: SyntaxTreeNode, lines: list[str]) -> Iterator[Entry]:
    for item in listing.children:
        words = _words(item)
        box = _CHECKBOX.match(words)
        steps = [
            inner
            for inner in item.children
            if inner.type in _LISTS and any(_CHECKBOX.match(_words(step)) for step in inner.children)
        ]
        if _is_closed(words) or (steps and not box):
            for inner in steps:
                yield from _items(inner, lines)
        elif title := " ".join(words[box.end() if box else 0 :].split()):
            start, end = _span(item)
            first = _BULLET.sub("", lines[start], count=1)
            first = _CHECKBOX.sub("", first, count=1) if box else first
            rest = textwrap.dedent("\n".join(lines[start + 1 : end]))
            yield Entry(title, f"{first}\n{rest}".strip(), start + 1)


def _is_closed(words: str) -> bool:
    box = _CHECKBOX.match(words)
    return bool((box and box[1].strip()) or _STRUCK.match(words, box.end() if box else 0))


def _words(node: SyntaxTreeNode) -> str:
    """Of its first paragraph."""
    return next((each.content for each in node.walk() if each.type == "inline"), "")


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    return node.map or (0, 0)
