"""Removing secrets and e-mail addresses from text before it is stored."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from learnt.safety.matching import any_of, compiled, to_bytes, to_text
from learnt.safety.secret_patterns import ABOUT_A_PASSWORD, HINTS, ORDINARY, PLACES, STAND_IN

REDACTED = "[REDACTED]"

Span = tuple[int, int]

_ANY_SECRET = any_of(*PLACES.values(), *HINTS.values())
_SHORTEST_SECRET = 4
# Letters alone this long are generated, unless they divide into words.
_GENERATED = r"[a-z]{24,}|[A-Z]{24,}"
_PASSWORD_NAME = r"(?i:pass(?:word|wd|phrase)|密码|密碼|口令|パスワード|비밀번호|пароль)"
_LEFT_OUT_OF_QUOTED_TOKENS = r"[A-Za-z_./:-]{0,23}|[A-Z_]+|[a-z_./:-]+|.*\s.*|\d{1,7}|.{1,5}"
_PLAIN_WORDS = r"[A-Za-z][A-Za-z-]{5,}!?"
_SHELL_VARIABLE = r"[A-Z_]+="
_STATED_PASSWORD = rf"{_PASSWORD_NAME}(?:: +|=| is:? +)"
_LINE = re.compile(rb"[^\n]+")
_CLOSING = b".)]}>"

_EMAIL = r"(://(?:[^\s/@]*:)?|\\[nrt])?([\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})(:[\w~/])?"
_NOT_A_PERSON = r"(?:git|hg)@.*|.*@\d+(?:x\.|\.[\dx]).*|.*\.(?:service|timer|patch|tgz|[jt]s|json|ya?ml)"


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`, and all else as it was."""
    data = to_bytes(text)
    if compiled(_ANY_SECRET).search(data) is None:
        return text
    return to_text(_blanked(data, _secrets(data)))


def redact_lines(lines: Sequence[str]) -> list[str]:
    """As many lines as were given, also where one secret spans several."""
    data = to_bytes("\n".join(lines))
    if compiled(_ANY_SECRET).search(data) is None:
        return list(lines)
    spans = (found.span() for start, end in _secrets(data) for found in _LINE.finditer(data, start, end))
    return to_text(_blanked(data, spans)).split("\n")


def redact_emails(text: str) -> str:
    """The text without e-mail addresses. Remotes and versioned packages only look like them."""
    if "@" not in text:
        return text
    data = to_bytes(text)
    addresses = (match.span(2) for match in compiled(_EMAIL).finditer(data) if _is_address(match))
    return to_text(_blanked(data, addresses))


def _is_address(match: Any) -> bool:
    before, address, remote_path = match.groups(b"")
    return not (before.startswith(b"://") or remote_path or _is(_NOT_A_PERSON, address))


def _secrets(data: bytes) -> Iterator[Span]:
    for pattern in PLACES.values():
        for _, span in _values(pattern, data):
            yield span
    for pattern in HINTS.values():
        for name_start, (start, end) in _values(pattern, data):
            value, lead = data[start:end], data[name_start:start]
            if _looks_secret(value, lead) or _is_plain_word_secret(value, lead, data[end : end + 1]):
                yield start, end


def _values(pattern: str, data: bytes) -> Iterator[tuple[int, Span]]:
    """Where each match starts and where its value lies, leaving out stand-ins such as `$TOKEN`."""
    for match in compiled(pattern).finditer(data):
        start, end = match.span(match.lastindex)
        if not _is(STAND_IN, data[start:end]):
            yield match.start(), (start, end)


def _looks_secret(value: bytes, lead: bytes) -> bool:
    """Judge a value by its shape and by `lead`, the name and punctuation before it."""
    if len(value) < _SHORTEST_SECRET:
        return False
    if _is(_GENERATED, value):
        return True
    is_password = compiled(_PASSWORD_NAME).search(lead) is not None
    if lead.endswith((b'"', b"'")):
        return is_password or not _is(_LEFT_OUT_OF_QUOTED_TOKENS, value)
    if value.rstrip(_CLOSING).isdigit():
        return is_password
    return not _is(ORDINARY, value) and (is_password or len(value) > _SHORTEST_SECRET + 1)


def _is_plain_word_secret(value: bytes, lead: bytes, following: bytes) -> bool:
    """Words count where they end a line such as `password: swordfish`, or fill `API_TOKEN=`."""
    if not _is(_PLAIN_WORDS, value) or _is(ABOUT_A_PASSWORD, value):
        return False
    return _is(_SHELL_VARIABLE, lead) or (following in b"\r\n" and _is(_STATED_PASSWORD, lead))


def _is(pattern: str, value: bytes) -> bool:
    return compiled(pattern).fullmatch(value) is not None


def _blanked(data: bytes, spans: Iterable[Span]) -> bytes:
    """Spans that overlap become one mark."""
    kept: list[bytes] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [data[position:start], REDACTED.encode()]
        position = max(position, end)
    return b"".join([*kept, data[position:]])
