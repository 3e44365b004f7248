"""Untrusted words in GitHub's Markdown: they format nothing, link nowhere and notify nobody."""

import re
import sys

from learnt.safety.excerpt import excerpt

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!#]|^[-+=]|(?<=\d)[.)](?= |$)")
# GitHub finds mentions, references and addresses in the rendered text, where an escape is gone.
_LINKING = re.compile(r"@|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def inert(text: str) -> str:
    """One line, fit for a paragraph, a heading, a list item or a table's cell."""
    line = " ".join(excerpt(text, sys.maxsize).split())
    return _MARKUP.sub(r"\\\g<0>", _LINKING.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line))


def fenced(code: str) -> str:
    """A block that the code cannot close. It has to start a line, outside lists and tables."""
    body = excerpt(code.replace("\r\n", "\n"), sys.maxsize).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}\n{body}\n{fence}"
