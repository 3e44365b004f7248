"""Text from bytes whose encoding nobody has named."""

import codecs
import re

from learnt.base.errors import LearntError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def guessed(data: bytes) -> str:
    """UTF-8, -16 or -32, with or without a mark. Stray bytes in UTF-8 are read as Windows-1252."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), _unmarked_width(data))
    if encoding:
        try:
            return data.decode(encoding)
        except UnicodeError as error:
            raise LearntError(f"The text is not valid {encoding.upper()}", "Save it as UTF-8.") from error
    text = data.decode("utf-8-sig", errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda stray: _windows_character(ord(stray[0]) & 0xFF), text)


def _unmarked_width(data: bytes) -> str:
    """Without a byte order mark, wide text shows by where its zero bytes fall."""
    for width in (4, 2):
        if data and not len(data) % width:
            first, second, last = (
                data[start::width].count(0) * width / len(data) for start in (0, 1, width - 1)
            )
            if second > 0.5 and last > 0.5 > first:
                return f"utf-{width * 8}-le"
            if first > 0.5 > last and (width == 2 or second > 0.5):
                return f"utf-{width * 8}-be"
    return ""


def _windows_character(byte: int) -> str:
    return bytes([byte]).decode("cp1252", errors="ignore") or chr(byte)
