"""Inputs from a seed. Hypothesis makes too few a second, and none long enough to show quadratic time."""

import json
import math
import random
from pathlib import Path

MARKDOWN = (
    "\n# ¦\n## ¦\n### ¦\n- ¦\n  - ¦\n- [ ] ¦\n- [x] ¦\n1. ¦\n> ¦\n```¦\n---¦\n\n¦`¦**¦~~¦<!--¦-->¦:¦,¦(¦)"
)
MARKDOWN += "¦[¦](¦|¦  ¦. ¦_¦*"
YAML = (
    "\n  - ¦\n  ¦: ¦[¦]¦{¦}¦,¦&a ¦*a¦<<: ¦!!int ¦!!binary ¦!!set ¦? ¦'¦\"¦\\U¦\\ud83d¦>¦|¦#¦0001-01-01¦null"
)
JSON = '{¦}¦[¦]¦,¦:¦"¦"a"¦{"a":¦\\¦\\"¦\\u¦null¦-¦e¦//¦/*¦*/'

_ANYWHERE = ["\n", "\n", " ", " ", "\r\n", "\r", "\t", "a", "word ", "1", "."]
_ODD = [*"\0\x1b\x85\xa0²İßé\u0301\u2028\u200b\ufeff٣中。😀", "9" * 5000]
_SCALARS = [None, True, False, 0, -1, 1, 0.5, 2**63, -(10**30), 1e308, 253402300799, "", " ", "\ud83d", "\0"]
_SCALARS += ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "2026-01-02T03:04:05", "../..", "/"]
_NESTED = "nested beyond any limit"
_LONGEST_RUN = 60_000


class Inputs(random.Random):
    def __init__(self, seed, folder, *, long=True):
        super().__init__(seed)
        self.folder = Path(folder)
        self.made = []  # for the report of a failure
        self._long = long

    def chance(self, share):
        return self.random() < share

    def text(self, pieces, most=30):
        """Mostly a format's own pieces, given between `¦`: plain noise never gets past the first line."""
        own = pieces.split("¦")
        kinds = self.choices([own, _ANYWHERE, _ODD], [15, 4, 1], k=self.randint(0, most))
        parts = [self.choice(kind) for kind in kinds]
        if parts and self._long and self.chance(0.01):
            start = self.randrange(len(parts))
            run = "".join(parts[start : start + self.choice([1, 1, 2, 3])])
            parts.insert(start, run * (_LONGEST_RUN // max(len(run), 1)))
        return self._noted("".join(parts))

    def value(self, pieces=JSON, depth=3):
        """Any JSON value."""
        size = range(self.randrange(3))
        match self.randrange(6 if depth else 4):
            case 0 | 1:
                return self.choice(_SCALARS)
            case 2 | 3:
                return self.text(pieces, 6)
            case 4:
                return [self.value(pieces, depth - 1) for _ in size]
        return {self.choice(["type", "text", "id", "a"]): self.value(pieces, depth - 1) for _ in size}

    def changed(self, value, pieces, share):
        """A JSON value with about this share of its parts dropped, replaced, or written into."""
        if self.chance(share):
            if isinstance(value, str) and self.chance(0.6):
                cut = self.choice([0, len(value), self.randint(0, len(value))])
                return value[:cut] + self.text(pieces, 12) + value[cut:]
            return _NESTED if self.chance(0.05) else self.value(pieces)
        if isinstance(value, dict):
            kept = [name for name in value if not self.chance(share / 3)]
            return {name: self.changed(value[name], pieces, share) for name in kept}
        return [self.changed(each, pieces, share) for each in value] if isinstance(value, list) else value

    def json(self, value, pieces, indent=None):
        """The text of a changed value."""
        text = json.dumps(self.changed(value, pieces, self.choice([0.01, 0.05, 0.15])), indent=indent)
        depth = int(math.exp(self.uniform(3, 9)))
        opening, closing = self.choice([("[", "]"), ('{"a":', "}")])
        return self._noted(text.replace(f'"{_NESTED}"', f"{opening * depth}0{closing * depth}"))

    def json_lines(self, records, pieces):
        kept = [record for record in records if self.chance(0.9)]
        kept += self.choices(records, k=self.randrange(3))
        return "".join(self.json(record, pieces) + "\n" for record in kept)

    def saved(self, text):
        """In some encoding, and now and then cut short or with a stray byte."""
        data = text.encode(self.choices(["utf-8", "utf-8-sig", "utf-16"], [8, 1, 1])[0], "replace")
        if self.chance(0.1):
            cut = self.randint(0, len(data))
            data = data[:cut] + self.randbytes(self.randrange(3)) + self.choice([b"", data[cut:]])
        return data

    def file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.saved(text))
        self.made.append(name)
        return path

    def _noted(self, text):
        self.made.append(text)
        return text
