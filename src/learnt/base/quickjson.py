"""JSON for hooks, straight from CPython's C module: `import json` costs half a Python start."""

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _ScannerOptions:
    strict = False
    parse_float = float
    parse_int = int
    parse_constant = float

    def __getattr__(self, hook: str) -> None:
        """No hook is set, whichever ones this Python asks for: 3.15 added `array_hook`."""


_scan = make_scanner(_ScannerOptions())  # type: ignore[arg-type]


def loads(text: str) -> "Any":
    """Parse one JSON value, or raise ValueError."""
    text = text.strip("\ufeff \t\r\n")
    try:
        value, end = _scan(text, 0)
    except Exception as error:  # which type the scanner raises depends on whether `json` is loaded
        raise ValueError("not valid JSON") from error
    if end != len(text):
        raise ValueError("text follows the JSON value")
    return value


def dumps(value: object) -> str:
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ",".join([f"{dumps(key)}:{dumps(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join([dumps(item) for item in value]) + "]"
    if value is None:
        return "null"
    if isinstance(value, int | float):
        return repr(value).lower()
    raise TypeError(f"{type(value).__name__} has no JSON form")
