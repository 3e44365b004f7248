"""What a comment comes to: findings, or one of the things that are not findings."""

import re

from learnt.forge.things import Comment
from learnt.safety.matching import compiled, to_bytes
from learnt.triage.bots.claims import point_of
from learnt.triage.bots.markup import Section, parse, without_html
from learnt.triage.bots.point import Point, Reading, ReadingKind
from learnt.triage.bots.table import bot_of

__all__ = ["Point", "Reading", "read"]

# Matched near the start only: the summary of a change to a rate limiter has the same words further down.
_OPENING = 300
_NOTICE = (
    r"(?m)^[^\w\n]*(?:rate limit exceeded|review (?:limit reached|skipped|failed|triggered)|reviews? paused)"
    r"|you(?: have|'ve) (?:reached|hit|exceeded|used)|usage limits? (?:reached|have been)"
    r"|free trial|trial (?:has )?e[nx]"
    r"|currently processing new changes|actions? performed|too many files|skipp(?:ed|ing) (?:this "
    r"|the )?(?:review|pr)"
    r"|(?:unable|not able|n't able) to (?:review|generate)|(?:couldn't|could not) (?:run|review)"
    r"|encountered an error"
    r"|to use codex here|bugbot is (?:paused|disabled|not enabled)|no reviewable files"
    r"|review (?:is )?in progress"
)
_CLEAN = (
    r"(?:found|generated) no (?:new )?(?:bugs|issues|comments)|(?:didn't|did not) find any"
    r"|no actionable comments"
    r"|actionable comments posted: 0|reviewed, no comments|(?m:^)\W*no (?:bugs|issues) found"
    r"|(?:i have|there (?:is|are)) no (?:further |additional )?(?:feedback|review comments)"
)
_SUMMARY = (
    r"(?m)^[^\w\n]*(?:walkthrough|summary of changes|(?:greptile |pr )?summary|pull request overview)\b"
)
_PLEASANTRY = re.compile(
    r"lgtm|looks? (?:good|great|fine)|(?:to|for) me|thanks?|thank you|thx|ty|approved?|ship it|done"
    r"|fixed|ok(?:ay)?"
    r"|(?:nice|great|good)(?: (?:work|job|catch|one))?|agreed?|makes sense|sounds good|got it"
    r"|will do|a lot|now"
    r"|for (?:the|this|your) (?:fix|review|pr|change|update|contribution)"
)


def read(comment: Comment) -> Reading:
    body = parse(comment.body.raw)
    bot = bot_of(comment)
    if bot and comment.kind != "line":
        points = _points(comment, *bot.listed(body))
        return Reading("findings", points) if points else Reading(_kind_without_findings(body))
    points = _points(comment, body)
    if not points or _is_pleasantry(points[0]) or (bot and _is_acknowledgement(comment, points[0])):
        return Reading("chatter")
    return Reading("findings", points)


def _points(comment: Comment, *findings: Section) -> tuple[Point, ...]:
    points = (point_of(finding, comment.body.source, by_bot=comment.is_bot) for finding in findings)
    return tuple(dict.fromkeys(point for point in points if point))


def _kind_without_findings(body: Section) -> ReadingKind:
    titles = "\n".join(fold.title for fold in body.children)
    shown = without_html(body.text).strip() or without_html(titles).strip()
    text = shown.lower().replace("’", "'")
    opening = to_bytes(text[:_OPENING])
    if not text or text.startswith("@"):
        return "chatter"
    notice, summary = compiled(_NOTICE).search(opening), compiled(_SUMMARY).search(opening)
    if notice and not (summary and summary.start() < notice.start()):
        return "notice"
    return "clean" if compiled(_CLEAN).search(to_bytes(text)) else "summary"


def _is_pleasantry(point: Point) -> bool:
    if point.suggestion.raw:
        return False
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"@[\w-]+|:[\w+-]+:", "", point.claim.raw.lower())))
    return not re.sub(rf"\b(?:{_PLEASANTRY.pattern})\b", "", words).strip()


def _is_acknowledgement(comment: Comment, point: Point) -> bool:
    """A bot's reply within a thread, unless it labels a new finding or holds its ground."""
    text = point.claim.raw.lower()
    is_reply = comment.reply_to is not None or bool(re.match(r"`?@[\w-]+(?:\[bot\])?`?[ ,:]", text))
    insists = re.search(
        r"\b(?:still|however|not (?:yet |been )?(?:fixed|addressed|resolved)|disagree)\b", text
    )
    concedes = re.search(
        r"\b(?:thank|right\b|agree|confirm|understood|sense\b|good\b|great\b|fixed|addressed|resolve|apolog)",
        text,
    )
    claims_a_fault = point.category != "other" and not concedes
    return is_reply and point.severity is None and not (insists or claims_a_fault)
