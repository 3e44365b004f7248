"""Keeps text from being run, expanded or included when an agent loads it.

The agents share no escape, and most have none. So the sign that starts an expansion gives way to its
full-width twin: a reader can see it, and no agent acts on it.
"""

import re

from learnt.base.markers import DELIVERY_OPEN

_SIGNS, _TWINS = "!$@{<", "！＄＠｛＜"
_TO_TWIN, _TO_SIGN = str.maketrans(_SIGNS, _TWINS), str.maketrans(_TWINS, _SIGNS)
_EXPANSIONS = (
    r"!(?=[`{])",  # !`command` and !{command}
    r"(?<=[`~]{3})!",  # a fenced block that Claude Code runs
    r"\$(?=[0-9{]|ARGUMENTS)",
    r"@(?=\{)",
    r"(?<![A-Za-z0-9_`])@(?=\S)",  # @file, but neither an address nor the start of a code span
    r"\{(?=\{args\}\})",
    rf"<(?=/?{DELIVERY_OPEN[1:]})",
)
_EXPANSION = re.compile("|".join(_EXPANSIONS))
_NOTE = "Full-width signs such as ＄ and ＠ stand for the plain ones. Type the plain ones."


def inert(text: str) -> str:
    visible = "\n".join(map(_printable, text.splitlines()))
    safe = _with_twins(visible)
    return safe if safe == visible else f"{safe}\n\n{_NOTE}"


def inert_line(text: str) -> str:
    """For frontmatter, which Claude Code ends at three hyphens even inside a string."""
    return re.sub("-{3,}", "—", _with_twins(" ".join(_printable(text).split())))


def restored(text: str) -> str:
    return text.translate(_TO_SIGN)


def _with_twins(text: str) -> str:
    return _EXPANSION.sub(lambda sign: sign[0].translate(_TO_TWIN), text)


def _printable(text: str) -> str:
    if text.isprintable():  # then its only white space is the plain one
        return text
    return "".join(" " if each.isspace() else each for each in text if each.isprintable() or each.isspace())
