"""One call of `learnt`: its arguments as text, and how it ends if it fails."""

import os
import re

import click

from learnt.base.errors import UsageError

# What Python makes of bytes that the locale cannot decode.
_UNDECODED = "[\udc80-\udcff]"
_LONGEST_SHOWN = 100


class Invocation:
    def __init__(self, arguments: list[str]) -> None:
        options = arguments[: arguments.index("--")] if "--" in arguments else arguments
        self.owes_json = "--json" in options
        self._arguments = arguments

    def arguments(self) -> list[str]:
        return [_as_text(each) for each in self._arguments]

    def fail(self, message: str, exit_code: int) -> int:
        """With --json, stdout has one object: the error, unless the command answered before it failed."""
        line = " ".join(message.split())
        click.echo(f"learnt: {line}", err=True)
        if self.owes_json:
            import json  # slow to import

            click.echo(json.dumps({"error": line}, separators=(",", ":")))
        return exit_code


def undecoded_name(error: Exception) -> str:
    """The file or folder name that could not be written as text, if that is what went wrong."""
    if isinstance(error, UnicodeEncodeError) and re.match(_UNDECODED, error.object[error.start :]):
        return _shown(error.object)
    return ""


def _shown(text: str) -> str:
    return re.sub(_UNDECODED, "?", text)[-_LONGEST_SHOWN:]


def _as_text(argument: str) -> str:
    """A path keeps its bytes. Other words that the locale cannot read are UTF-8, or are refused."""
    if argument.isascii() or not re.search(_UNDECODED, argument) or _is_path(argument):
        return argument
    try:
        return os.fsencode(argument).decode()
    except UnicodeError as error:
        raise UsageError(
            f"The argument {_shown(argument)!r} is neither UTF-8 nor in your locale's encoding",
            "Set LANG to the encoding of your terminal.",
        ) from error


def _is_path(argument: str) -> bool:
    path = argument.partition("=")[2] if argument.startswith("--") else argument
    return os.path.lexists(path) or os.path.isdir(os.path.dirname(path))
