"""A record's fields, whatever the spelling of their names and values."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from learnt.base.clock import now
from learnt.base.errors import LearntError
from learnt.exchange.dates import read_date
from learnt.lessons.draft import LONGEST_TEXT
from learnt.store.records import Scope

DEFAULT_CONFIDENCE = 0.5

_CONFIDENCE = re.compile(r"\+?(\d*[.,]?\d+)(?:(%)|(?:/|outof)(5|10|100))?")
_CONFIDENCE_WORDS = {"low": 0.3, "medium": 0.5, "high": 0.8, "veryhigh": 0.9}
# A bare 11 is more likely a slip on the scale to 10 than a percentage.
_LEAST_BARE_PERCENTAGE = 20
_LONGEST_SHOWN = 40
_NO_TEXT = (list, dict, bool)


class Fields:
    """Ask with names in lower case and without separators. Of several, the first that is present counts."""

    def __init__(self, row: Mapping[Any, Any]) -> None:
        self.as_written = row
        self.values = {_plain(name): value for name, value in row.items() if value not in (None, "")}
        self.remarks: list[str] = []

    def has(self, *names: str) -> bool:
        return not self.values.keys().isdisjoint(names)

    def text(self, *names: str) -> str:
        if self.values.keys().isdisjoint(names):
            return ""
        name, value = self._first(names)
        if isinstance(value, _NO_TEXT):
            raise LearntError(f'"{name}" is neither text nor a number')
        text = str(value).strip()
        if len(text) > LONGEST_TEXT:
            raise LearntError(f'"{name}" is longer than {LONGEST_TEXT:,} characters', "Shorten it.")
        return text

    def texts(self, *names: str) -> list[str]:
        """One text or a list of them. An item with a colon in it is a mapping to YAML."""
        _, value = self._first(names)
        items = value if isinstance(value, list) else [value]
        return [text for item in items if (text := _item_text(item))]

    def word(self, *names: str) -> str:
        """A value from a vocabulary, whatever its case, width and punctuation."""
        return slug(self.text(*names))

    def nested(self, name: str) -> "Fields":
        value = self.values.get(name)
        return Fields(value if isinstance(value, dict) else {})

    def scope(self) -> Scope:
        return "global" if self.word("scope") == "global" else "project"

    def paths(self, *names: str) -> tuple[str, ...]:
        name, value = self._first(names)
        if not value:
            return ()
        # A comma between braces belongs to a pattern.
        given = re.findall(r"(?:\{[^{}]*\}|[^,;\n])+", value) if isinstance(value, str) else value
        if not isinstance(given, list) or not all(isinstance(path, str | None) for path in given):
            raise LearntError(f'"{name}" is neither a path nor a list of paths')
        paths = (path.strip().replace("\\", "/").removeprefix("./") for path in given if path)
        return tuple(dict.fromkeys(filter(None, paths)))

    def date(self, *names: str) -> datetime | None:
        name, value = self._first(names)
        if value == "":
            return None
        text = str(value).strip() if isinstance(value, str | int | float) else "…"
        moment = read_date(text)
        if moment and moment <= now():
            return moment
        # A date in the future would hold off decay.
        fault = "lies in the future" if moment else "is not a clear date like 2024-03-31"
        self.remarks.append(f'"{name}" {fault} ({text[:_LONGEST_SHOWN]!r}), so the record counts as undated')
        return None

    def confidence(self, *names: str, counts_to_ten: bool = False) -> float:
        """On any usual scale. Only a bare 1 needs the format to say which is meant."""
        text = "".join(self.text(*names)[:_LONGEST_SHOWN].lower().split())
        if not text or text in _CONFIDENCE_WORDS:
            return _CONFIDENCE_WORDS.get(text, DEFAULT_CONFIDENCE)
        if found := _CONFIDENCE.fullmatch(unicodedata.normalize("NFKC", text)):
            number = float(found[1].replace(",", "."))
            scale = 100 if found[2] else int(found[3] or _scale_of(number, counts_to_ten))
            if number <= scale:
                return round(number / scale, 4)
        raise LearntError('"confidence" is not a number from 0 to 10', 'Write it like 8, 0.8 or "80%".')

    def _first(self, names: tuple[str, ...]) -> tuple[str, Any]:
        for name in names:
            if name in self.values:
                return name, self.values[name]
        return names[0], ""


@lru_cache(maxsize=1024)
def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


@lru_cache(maxsize=1024)
def _plain(name: object) -> str:
    return slug(str(name)).replace("-", "")


def _scale_of(number: float, counts_to_ten: bool) -> int:
    if number < 1 or (number == 1 and not counts_to_ten):
        return 1
    return 100 if number >= _LEAST_BARE_PERCENTAGE else 10


def _item_text(item: object) -> str:
    if isinstance(item, dict):
        return "; ".join(f"{name}: {value}" for name, value in item.items() if isinstance(value, str))
    return str(item).strip() if isinstance(item, str | int | float) else ""
