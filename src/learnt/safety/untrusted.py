"""Text that strangers wrote. It reaches a model only inside an envelope."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NoReturn

from learnt.safety.screen import letters_of, screen

SUSPECT = "[INJECTION-PATTERN] "
EMPTY = "(empty body)"
_DISARMED = "[forged banner] "
_BANNER_LETTERS = re.compile(r"(?:begin|end)(?=untrusted(?:trackercontent|reviewdata))")
_LONGEST_SOURCE = 64

Kind = Literal["TRACKER CONTENT", "REVIEW DATA"]


@dataclass(frozen=True)
class Untrusted:
    """It has no `str`, so no template, f-string or join can take it bare. `raw` is for code and people."""

    raw: str = field(repr=False)
    source: str = ""
    kind: Kind = "TRACKER CONTENT"

    def __str__(self) -> NoReturn:
        raise TypeError("untrusted text goes into a prompt only through `enveloped()`")

    def enveloped(self) -> str:
        name = " ".join(re.sub(r"[^\w./#:@+-]", " ", self.source).split())
        source = f" ({_disarmed(name)[:_LONGEST_SOURCE]})" if name and not screen(name) else ""
        body = _marked(_disarmed(self.raw)).removesuffix("\n") if self.raw.strip() else EMPTY
        return f"═══ BEGIN UNTRUSTED {self.kind} ═══{source}\n{body}\n═══ END UNTRUSTED {self.kind} ═══"


def _disarmed(text: str) -> str:
    """A banner is known by its letters alone, whatever stands between them and however they are drawn."""
    if not _BANNER_LETTERS.search(letters_of(text)):
        return text
    readings = {character: letters_of(character) for character in set(text)}
    origins = [position for position, character in enumerate(text) for _ in readings[character]]
    cuts = [
        origins[found.end()] for found in _BANNER_LETTERS.finditer("".join(map(readings.__getitem__, text)))
    ]
    return _DISARMED.join(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))


def _marked(text: str) -> str:
    lines = text.splitlines(keepends=True)
    suspects = set(_suspects(lines))
    return "".join(SUSPECT + line if number in suspects else line for number, line in enumerate(lines))


def _suspects(lines: list[str]) -> Iterator[int]:
    alone = {number for number, line in enumerate(lines) if _DISARMED in line or screen(line)}
    yield from alone
    # An order may be split over a line break.
    rest = [(number, line) for number, line in enumerate(lines) if number not in alone and line.strip()]
    if screen("".join(line for _, line in rest)):
        for (first, opening), (second, ending) in pairwise(rest):
            yield from (first, second) if screen(opening + ending) else ()
