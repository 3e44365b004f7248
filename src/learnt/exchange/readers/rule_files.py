"""The rules in CLAUDE.md, AGENTS.md, GEMINI.md and Cursor's rule files."""

import re
from functools import partial

from learnt.base import frontmatter
from learnt.exchange.document import Document
from learnt.exchange.fields import Fields, slug
from learnt.exchange.parsed import Findings, Record, Remark, lesson_record
from learnt.exchange.passages import Passage, passages
from learnt.exchange.readers.rule_reach import Reach, reach_of, readers_of
from learnt.lessons import confidence
from learnt.lessons.proposal import Proposal
from learnt.store import layout

_OWN_BLOCK = re.compile(
    r"<!-- *learnt[\w:-]*:begin\b.*?(?:<!-- *learnt[\w:-]*:end *-->|\Z)", re.DOTALL | re.I
)
_OWN_FILE = re.compile(r"^(?:#|<!--) Written by `?learnt\b", re.MULTILINE)
_VERBS = (
    "add|ask|call|check|commit|create|document|ensure|favou?r|follow|format|handle|include|keep|make sure"
    "|name|pin|place|prefer|put|read|remember|reply|respond|return|run|stick|store|test|treat|update|use"
    "|verify|write"
)
_DIRECTIVE = re.compile(
    rf"(?:^\W*|[.:,;] )(?:please )?(?:{_VERBS}|no) |\b(?:always|never|must|should|avoid|do not|don['’]t"
    r"|required|forbidden|instead of|we use|we prefer)\b"
    r"|必须|禁止|不要|不得|务必|始终|应该|请|使用|ください|こと",
    re.IGNORECASE,
)
_DESCRIBING_HEADING = re.compile(
    r"overview|about|structure|layout|stack|architecture|director|key files|features|links|resources"
    r"|references|contents|概述|结构|技术栈|架构",
    re.IGNORECASE,
)
# A path with what it holds, a link, an import, or the line that Claude Code's /init starts with.
_NO_RULE = re.compile(
    r"`?[\w.@/-]*(?:/|\.\w+)`? *(?:[—–:(]|- |$)|\[[^]]*\]\([^)]*\)\W*$|@\S+$|This file provides guidance"
)
_CONDITION = re.compile(r"(?:when|before|after|while|if|for)\b", re.IGNORECASE)
_DOMAINS = {
    "testing": re.compile("test|测试"),
    "git": re.compile(r"\bgit\b|commit|branch|pull-request"),
    "security": re.compile("secur|安全"),
    "code-style": re.compile("style|format|naming|lint"),
    "workflow": re.compile("workflow|process"),
}


def recognises(document: Document) -> bool:
    return bool(readers_of(document.path))


def read(document: Document) -> Findings:
    if _OWN_FILE.search(document.text):
        return
    front, body = frontmatter.split(document.text)
    reach = reach_of(document.path, Fields(front))
    # Blank lines stand in for what is left out, so that line numbers hold.
    page = "\n" * (document.text.count("\n") - body.count("\n"))
    page += _OWN_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), body)
    others = []
    for passage in passages(page):
        if _is_rule(passage):
            fields = Fields({"rule": passage.text})
            yield from document.one(passage.line, fields, partial(_record, passage.heading, reach))
        else:
            others.append(passage.line)
    if others:
        yield Remark(document.path, others[0], f"Passages that give no rule: left out ({len(others):,})")


def _is_rule(passage: Passage) -> bool:
    if _DIRECTIVE.search(passage.text):
        return True
    return passage.is_item and not (
        _DESCRIBING_HEADING.search(passage.heading) or _NO_RULE.match(passage.text)
    )


def _record(heading: str, reach: Reach, fields: Fields) -> Record:
    text = fields.text("rule")
    is_conditional = bool(_CONDITION.match(heading))
    if is_conditional and not text.startswith(heading):
        text = f"{heading.rstrip(':')}: {text}"
    topic = slug(heading)
    return lesson_record(
        Proposal(
            text=text,
            trigger=heading if is_conditional else reach.trigger,
            signature=f"rule:{layout.digest(' '.join([text.lower().rstrip('.'), *reach.files]))}",
            type="preference",
            domain=next((name for name, words in _DOMAINS.items() if words.search(topic)), "project"),
            source="user-stated",
            scope=reach.scope,
            standing=reach.is_standing and not is_conditional,
            confidence=confidence.CLEARLY_STATED,
            files=reach.files,
            imported_from=reach.origin,
            loaded_by=reach.loaded_by,
        )
    )
