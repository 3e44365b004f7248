import codecs
import re
import sys

import click

from learnt.base.errors import LearntError, UsageError
from learnt.cli.common import json_option, respond
from learnt.safety.untrusted import SUSPECT, Untrusted

_LIMIT = 1 << 20
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@click.command()
@click.option("--source", metavar="NAME", default="", help="Where the text came from, such as pr-12.")
@json_option
def envelope(source: str, as_json: bool) -> None:
    """Wrap stdin, up to 1 MiB, as untrusted text, and mark lines that look like injected instructions."""
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("There is no text on stdin", "Pipe it in.")
    data = sys.stdin.buffer.read(_LIMIT + 1)
    if len(data) > _LIMIT:
        raise LearntError("The text is larger than 1 MiB", "Wrap it in parts.")
    wrapped = Untrusted(_decoded(data), source).enveloped()
    if as_json:
        marked = sum(line.startswith(SUSPECT) for line in wrapped.splitlines())
        name = source.encode(errors="replace").decode()
        respond(True, {"source": name, "envelope": wrapped, "marked_lines": marked}, ())
    else:
        # As bytes, or click would strip escape codes and Windows would change line ends.
        click.echo(wrapped.encode())


def _decoded(data: bytes) -> str:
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
