"""A triage, as JSON and as lines for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from learnt.cli import render, review_report
from learnt.safety.redaction import redact
from learnt.safety.untrusted import Untrusted
from learnt.store.triage import Entry
from learnt.triage.posting import Draft
from learnt.triage.verdicts import Item


def data(item: Item, draft: str | None) -> dict[str, object]:
    """No bot's words are in it bare: an agent may be the one that reads this."""
    remark, verdict = item.remark, item.verdict
    return {
        "id": remark.id,
        "author": remark.speaker,
        "kind": remark.comment.kind,
        "path": remark.comment.path or None,
        "line": remark.comment.line,
        "url": remark.comment.url,
        "severity": remark.point.severity,
        "category": remark.point.category,
        "claim": redact(remark.point.claim.enveloped()),
        "classification": verdict.tag,
        "reason": verdict.why,
        "commit": verdict.commit or None,
        "references": verdict.references,
        "finding": review_report.finding_data(verdict.finding) if verdict.finding else None,
        "suppressed_by": verdict.entry or None,
        "draft": draft,
        "reply": item.reply or None,
        "note": item.note,
    }


def entry_data(entry: Entry) -> dict[str, object]:
    return {
        "id": entry.id,
        "ts": entry.ts,
        "repository": entry.repository,
        "pull_request": entry.url.partition("#")[0] or None,
        "url": entry.url or None,
        "bot": entry.bot,
        "type": entry.type,
        "confirmed": entry.confirmed,
        "pattern": entry.pattern,
        "category": entry.category,
        "claim": entry.claim and Untrusted(entry.claim, "history").enveloped(),
        "reason": entry.why,
        "reply": entry.reply or None,
    }


def lines(items: Sequence[Item], *, with_suppressed: bool) -> Iterator[str]:
    if not items:
        yield "No open comments."
    for speaker in dict.fromkeys(item.remark.speaker for item in items):
        own = [item for item in items if item.remark.speaker == speaker]
        yield render.bold(_tally(speaker, own))
        for item in own:
            yield from item_lines(item) if with_suppressed or item.verdict.tag != "suppressed" else ()


def item_lines(item: Item) -> Iterator[str]:
    remark, verdict = item.remark, item.verdict
    tag = verdict.tag.replace("-", " ").upper()
    yield f"  [{tag}] {render.plain(remark.place)}  {render.plain(redact(remark.point.headline.raw), 160)}"
    facts = [f"id {remark.id}", remark.comment.url, "answered" if item.reply and not item.note else item.note]
    yield render.dim(f"    {render.plain(' · '.join(filter(None, facts)), 600)}")
    if verdict.why:
        yield f"    {render.plain(verdict.why)}" + (f" (entry {verdict.entry})" if verdict.entry else "")


def draft_text(draft: Draft) -> str:
    return render.harmless(f"\nReply to {draft.item.remark.id}:\n{draft.text}")


def entry_line(entry: Entry) -> str:
    result = "fp, unconfirmed" if entry.type == "fp" and not entry.confirmed else entry.type
    cells = [
        entry.id,
        render.day(entry.ts),
        entry.repository,
        result,
        entry.pattern or "top-level",
        entry.category,
    ]
    return "  ".join(map(render.plain, cells))


def _tally(speaker: str, items: Sequence[Item]) -> str:
    tags = Counter(item.verdict.tag for item in items)
    fixed = tags["fixed"] + tags["already-fixed"]
    rest = "".join(f", {tags[tag]} {tag}" for tag in ("suppressed", "unclassified") if tags[tag])
    comments = f"{len(items)} {render.plain(speaker)} comment{'' if len(items) == 1 else 's'}"
    return f"{comments} ({tags['valid']} valid, {fixed} fixed, {tags['false-positive']} FP){rest}"
