"""Puts a pull request's verdicts into the history, and turns faults that recur into proposed lessons."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from learnt.base.clock import now
from learnt.forge.things import PullRequest
from learnt.lessons.memory import Memory
from learnt.lessons.proposal import Proposal
from learnt.safety.excerpt import shorten
from learnt.store import layout
from learnt.store.triage import Entry
from learnt.triage.gathering import Remark
from learnt.triage.history import History, are_alike, repeats
from learnt.triage.verdicts import RESULTS, Item, Verdict

_LONGEST_CLAIM = 2000
_SAME_KIND = 0.35  # of fault; it need not be the same claim


class Records:
    def __init__(self, memory: Memory, pull: PullRequest) -> None:
        self._memory = memory
        self._pull = pull
        self.history = History(memory.project)

    def of(self, remark: Remark) -> Entry | None:
        """A comment that was edited to claim something else starts afresh."""
        entry = self.history.by_id.get(self.id_of(remark))
        return entry if entry and not entry.removed and repeats(entry.claim, _claim(remark)) else None

    def suppression(self, remark: Remark) -> Verdict | None:
        """People's comments are never suppressed, except the very one that the user dismissed."""
        own, path = self.of(remark), remark.comment.path
        entry = own if own and own.type == "fp" and own.confirmed else None
        if entry is None and remark.comment.is_bot:
            entry = self.history.suppressing(
                self._pull.repository, path, remark.point.category, _claim(remark)
            )
        if entry is None:
            return None
        return Verdict(tag="suppressed", why=f"you dismissed this on {entry.ts:%Y-%m-%d}", entry=entry.id)

    def keep(self, item: Item, **fields: Any) -> None:
        remark, verdict = item.remark, item.verdict
        entry = self.of(remark) or Entry(
            id=self.id_of(remark),
            ts=now(),
            repository=self._pull.repository,
            type="valid",
            pattern=remark.comment.path,
            category=remark.point.category,
            claim=_claim(remark),
            bot=remark.speaker if remark.comment.is_bot else "",
            pull_request=self._pull.number,
            url=remark.comment.url,
        )
        usual = {"type": RESULTS.get(verdict.tag, entry.type), "why": verdict.why, "rank": verdict.rank}
        self.history.add([replace(entry, ts=now(), **usual | fields)])

    def propose_lessons(self, items: Iterable[Item]) -> None:
        self._memory.propose(list(self._recurring(items)))

    def _recurring(self, items: Iterable[Item]) -> Iterator[Proposal]:
        """Words that began with a bot always wait for the user, however often they recur."""
        faults = [entry for entry in self.history.own() if entry.type != "fp" and entry.claim]
        for item in items:
            own, finding = self.of(item.remark), item.verdict.finding
            if not (own and finding):
                continue
            kin = [
                each
                for each in faults
                if each.category == own.category and are_alike(each.claim, own.claim, _SAME_KIND)
            ]
            if len({(each.pull_request, each.pattern) for each in kin}) > 1:
                yield Proposal(
                    text=finding.rule or finding.summary,
                    type="pitfall",
                    source="inferred",
                    signature=f"triage:{kin[0].id}",
                    domain="security" if own.category == "security" else "project",
                    files=tuple(dict.fromkeys(each.pattern for each in kin if each.pattern)),
                )

    def id_of(self, remark: Remark) -> str:
        return layout.digest(f"{self._pull.host} {self._pull.repository.casefold()} {remark.id}", 5)


def _claim(remark: Remark) -> str:
    return shorten(remark.point.claim.raw, _LONGEST_CLAIM)
