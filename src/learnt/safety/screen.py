"""Noticing text that tries to instruct its reader, however it is disguised."""

import re
import unicodedata
from functools import cache

from learnt.safety.injection_patterns import GAP, INJECTIONS, LOOK_ALIKES, NEGATED, TRACKER_INJECTIONS
from learnt.safety.matching import any_of, compiled, to_bytes, to_text

_PATTERNS = {kind: pattern.replace(" ", GAP) for kind, pattern in INJECTIONS.items()}
_ANY_INJECTION = any_of(*_PATTERNS.values())
_TRACKER_PATTERNS = {kind: pattern.replace(" ", GAP) for kind, pattern in TRACKER_INJECTIONS.items()}
_ANY_TRACKER_INJECTION = any_of(*_TRACKER_PATTERNS.values())
_TAG_CHARACTER = r"[\x{E0000}-\x{E007F}]"
# The flags of England, Scotland and Wales are the one honest use of tag characters.
_FLAG_EMOJI = r"\x{1F3F4}\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}"
# Format and control characters, accents, variation selectors and blank Hangul fillers.
_UNSEEN = (
    r"[\p{Cf}\x00-\x08\x0e-\x1b\x7f-\x9f\x{300}-\x{36F}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}\x{115F}\x{1160}]+"
)
_LOOK_ALIKE = f"[{''.join(LOOK_ALIKES.values())}]"


def screen(text: str) -> str | None:
    """The kind of injection that the text is suspected of, or None."""
    if not text.isascii() and _has_hidden_text(to_bytes(text)):
        return "hidden characters"
    return _first_kind(text, _ANY_INJECTION, _PATTERNS)


def screen_tracker_text(text: str) -> str | None:
    """Stricter: also orders that are a user's to give, but not a stranger's."""
    return screen(text) or _first_kind(text, _ANY_TRACKER_INJECTION, _TRACKER_PATTERNS)


def _first_kind(text: str, any_kind: str, patterns: dict[str, str]) -> str | None:
    for reading in _readings(text):
        if compiled(any_kind).search(reading):
            affirmed = compiled(NEGATED).sub(b"keep", reading)
            for kind, pattern in patterns.items():
                if compiled(pattern).search(affirmed):
                    return kind
    return None


def letters_of(text: str) -> str:
    """Only the Latin letters that a reader would see, in lower case."""
    plain = text if text.isascii() else unicodedata.normalize("NFKD", text).translate(_to_latin())
    return re.sub("[^a-z]+", "", plain.lower())


def _has_hidden_text(data: bytes) -> bool:
    tags = compiled(_TAG_CHARACTER)
    return bool(tags.search(data) and tags.search(compiled(_FLAG_EMOJI).sub(b"", data)))


def _readings(text: str) -> list[bytes]:
    """The text as a reader takes it in. Look-alikes are read both ways, since Russian needs its letters."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return [_flattened(text)]
    visible = compiled(_UNSEEN).sub(b"", to_bytes(unicodedata.normalize("NFKD", text)))
    folded = unicodedata.normalize("NFC", to_text(visible))
    if compiled(_LOOK_ALIKE).search(visible) is None:
        return [_flattened(folded)]
    return [_flattened(folded), _flattened(folded.translate(_to_latin()))]


def _flattened(text: str) -> bytes:
    lines = (" ".join(line.split()) for line in text.lower().splitlines())
    return to_bytes("\n".join(filter(None, lines)))


@cache
def _to_latin() -> dict[int, str]:
    return {ord(twin): letter for letter, twins in LOOK_ALIKES.items() for twin in twins}
