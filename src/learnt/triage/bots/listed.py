"""How bots list findings in a review body or a top-level comment."""

import re
from collections.abc import Callable, Iterator

from learnt.triage.bots.markup import Section, without_html

# Not "Duplicate comments", raised before, nor "Additional comments", which from CodeRabbit are praise.
_FOLDED_FINDINGS = re.compile(
    r"(?:nitpick|outside (?:the )?diff(?: range)?|minor|major|critical) comments"
    r"|comments? (?:outside|suppressed)"
    r"|suppressed comments|comments failed to post",
    re.IGNORECASE,
)
_GREPTILE_EXTRAS = re.compile(r"additional comments \(", re.IGNORECASE)
_PLACE = re.compile(
    r"(?:\d{1,3}\. )?(?:Line range hint )?(?P<code>\x00\d+\x01)(?::\s|:$|, line \d.*)"
    r"|\*\*[^*\s]{1,300}:\d+\*\*$"
)
_BUG = re.compile(r"[#* ]{0,6}Bug: ")
_BADGE = re.compile(r"!\[(?:P\d Badge|critical|high|medium|low)\]")


def folded(comment: Section) -> Iterator[Section]:
    """Under a fold such as "Nitpick comments", each opening with its place."""
    for fold in comment.children:
        by_file = any(child.children or "(" in child.title for child in fold.children[:1])
        if _FOLDED_FINDINGS.search(fold.title) or (_GREPTILE_EXTRAS.search(fold.title) and not by_file):
            rank = re.search("nitpick|minor|major|critical", fold.title.lower())
            for section in fold.walk():
                for finding in _split(section, _after_place):
                    finding.title = rank[0] if rank else ""
                    yield finding


def bugs(comment: Section) -> Iterator[Section]:
    """Each under a heading, or in a fold, that starts with "Bug:"."""
    yield from _split(comment, lambda _, line: line if _BUG.match(line) else None)
    for fold in comment.children:
        if _BUG.match(title := without_html(fold.title).strip()):
            yield Section(fold.code, parts=[f"### {title}\n", *fold.parts])


def badged(comment: Section) -> Iterator[Section]:
    """Each opening with a severity badge."""
    return _split(comment, lambda _, line: line if _BADGE.search(line) else None)


def _after_place(section: Section, line: str) -> str | None:
    found = _PLACE.match(line)
    if not found:
        return None
    if found["code"] and ", line" not in found[0]:
        [code] = section.code_in(found["code"])
        if not re.fullmatch(r"`\d+(?:-\d+)?`", code.written):
            return None
    return line[found.end() :]


def _split(section: Section, opening: Callable[[Section, str], str | None]) -> Iterator[Section]:
    findings: list[Section] = []
    for part in section.parts:
        if isinstance(part, Section):
            if findings:
                findings[-1].parts.append(part)
            continue
        for line in part.split("\n"):
            line = line.removeprefix("> ")
            if (first := opening(section, line.strip())) is not None:
                findings.append(Section(section.code, parts=[first + "\n"]))
            elif findings:
                findings[-1].parts.append(line + "\n")
    return iter(findings)
