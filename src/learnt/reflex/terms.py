"""Turns text into the terms by which lessons and questions are compared."""

from learnt.reflex.vocabulary import STOP_CHARACTERS, STOP_WORDS, SYNONYMS

_JOINERS = "_-./"
_PUNCTUATION = "!\"#$%&'()*+,:;<=>?@[\\]^`{|}~" + "".join(map(chr, [*range(32), 127]))
_BLANK_PUNCTUATION = str.maketrans(dict.fromkeys(_PUNCTUATION, " "))
_BLANK_JOINERS = str.maketrans(dict.fromkeys(_JOINERS, " "))
_LONGEST_TERM = 60

# Scripts that put no space between words or endings: Thai and Lao, kana, Han and Hangul.
_UNSPACED = (
    ("\u0e00", "\u0eff"),
    ("\u3040", "\u30ff"),
    ("\u3400", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\U00020000", "\U0003ffff"),
)
_VOWELS = frozenset("aeiouy")
_CYRILLIC_ENDINGS = "аеиоуыьэюя"
_CYRILLIC_STEM = 5
# An ending, what replaces it, and how many letters must stand before it.
_ENDINGS = (
    ("ied", "y", 2),
    ("eed", "eed", 1),
    ("ing", "", 2),
    ("ed", "", 2),
    ("ification", "ify", 3),
    ("ization", "iz", 3),
    ("isation", "iz", 3),
    ("tion", "t", 4),
    ("ssion", "ss", 4),
    ("ment", "", 5),
    ("ly", "", 5),
)
_NO_ENDING = frozenset(["alias", "bias", "canvas", "embed", "redis"])  # they only look inflected
_ANY_ENDING = tuple(ending for ending, _, _ in _ENDINGS)

# Lessons repeat their words, so indexing many is mostly look-ups here.
_seen: dict[str, list[str]] = {}
_MOST_SEEN = 100_000


def terms(text: str) -> list[str]:
    """The stems that carry meaning, in order. An identifier gives its parts, then itself."""
    if len(_seen) > _MOST_SEEN:
        _seen.clear()
    found: list[str] = []
    for chunk in text.split():
        known = _seen.get(chunk)
        if known is None:
            known = _seen[chunk] = [term for token in tokens(chunk) for term in _terms_of(token)]
        found += known
    return found


def tokens(text: str) -> list[str]:
    """The words, identifiers and paths of a text, without punctuation or accents."""
    if not text.isascii():
        text = " ".join(chunk if chunk.isascii() else _plain(chunk) for chunk in text.split())
    pieces = (piece.rstrip(_JOINERS) for piece in text.translate(_BLANK_PUNCTUATION).split())
    return [piece for piece in pieces if piece]


def spelled(wanted: list[str], text: str) -> list[str]:
    """The first words of the text that give these terms."""
    missing = set(wanted)
    words = []
    for word in tokens(text):
        if not missing.isdisjoint(found := terms(word)):
            missing.difference_update(found)
            words.append(word)
    return words


def is_unspaced(word: str) -> bool:
    first = word[0]
    return first >= "\u0e00" and any(low <= first <= high for low, high in _UNSPACED)


def _plain(text: str) -> str:
    """Drops accents, blanks symbols, and puts a space wherever an unspaced script begins or ends."""
    import unicodedata  # most prompts are ASCII

    letters = (c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f")
    kept = []
    was_unspaced = False
    for character in unicodedata.normalize("NFC", "".join(letters)):
        if is_unspaced(character) != was_unspaced:
            was_unspaced = not was_unspaced
            kept.append(" ")
        is_wordlike = character.isascii() or unicodedata.category(character)[0] in "LMN"
        kept.append(character if is_wordlike and character not in STOP_CHARACTERS else " ")
    return "".join(kept)


def _terms_of(token: str) -> list[str]:
    if is_unspaced(token):
        return [token[start : start + 2] for start in range(max(1, len(token) - 1))]
    words = token.translate(_BLANK_JOINERS).split()
    parts = [part for word in words for part in _humps(word)]
    wholes = [word for word in words if word not in parts]
    if "/" in token and "." in (name := token.rpartition("/")[2])[1:]:
        wholes.append("".join(name.translate(_BLANK_JOINERS).split()))
    if len(words) > 1:
        wholes.append("".join(words))
    folded = (word.casefold() for word in parts + wholes)
    return [_stem(word) for word in folded if 1 < len(word) <= _LONGEST_TERM and word not in STOP_WORDS]


def _humps(word: str) -> list[str]:
    """parseHTTPHeader is parse, HTTP and Header; URLs is one word."""
    if word[1:].islower() or word.removesuffix("s").isupper():
        return [word]
    parts, start = [], 0
    for at in range(1, len(word)):
        ends_acronym = word[at + 1 : at + 2].islower() and word[at + 1 :] != "s"
        if word[at].isupper() and (word[at - 1].islower() or ends_acronym):
            parts.append(word[start:at])
            start = at
    return [*parts, word[start:]]


def _stem(word: str) -> str:
    if "\u0430" <= word[0] <= "\u045f":
        return word[0] + word[1:_CYRILLIC_STEM].rstrip(_CYRILLIC_ENDINGS)
    word = _singular(word)
    word = SYNONYMS.get(word, word)
    if word.endswith(_ANY_ENDING) and word not in _NO_ENDING:
        word = _without_ending(word)
        word = SYNONYMS.get(word + "e", word)
    return word.removesuffix("e") if len(word) > 3 else word


def _singular(word: str) -> str:
    if len(word) > 3 and not word.endswith(("ss", "us")) and word not in _NO_ENDING:
        word = word.removesuffix("s")
    return word[:-2] + "y" if word.endswith("ie") and len(word) > 3 else word


def _without_ending(word: str) -> str:
    for ending, replacement, shortest in _ENDINGS:
        root = word.removesuffix(ending)
        if root == word or len(root) < shortest or _VOWELS.isdisjoint(root + replacement):
            continue
        if replacement:
            return root + replacement
        if len(root) == 2:
            return "go" if root == "go" else root + "e"  # using, used
        is_doubled = len(root) > 3 and root[-1] == root[-2] and root[-1] not in "lsfz"
        return root[:-1] if is_doubled else root
    return word
