"""When the commits were written, in this machine's time zone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from learnt.app.retro.period import Fact, Period
from learnt.base.clock import spoken
from learnt.base.commits import Commit
from learnt.base.wording import counted

_BREAK = timedelta(minutes=45)
_DEEP_FROM = timedelta(minutes=50)
_MEDIUM_FROM = timedelta(minutes=20)


@dataclass(frozen=True)
class Rhythm:
    active_days: int
    longest_streak: int
    sessions: dict[str, int]
    session_minutes: int
    by_hour: list[int]

    def facts(self) -> Iterator[Fact]:
        if not self.active_days:
            return
        yield "active", f"{counted(self.active_days, 'day')}, at most {self.longest_streak:,} in a row"
        sizes = ", ".join(f"{count:,} {size}" for size, count in self.sessions.items() if count)
        total = f"; {spoken(self.session_minutes * 60)} in all" if self.session_minutes else ""
        yield "sessions", sizes + total
        most = max(self.by_hour)
        yield "busiest hour", f"{self.by_hour.index(most):02}:00, with {counted(most, 'commit')}"


def measure(period: Period) -> Rhythm:
    moments = [commit.authored.astimezone() for commit in period.commits]
    days = {moment.date() for moment in moments}
    hours = Counter(moment.hour for moment in moments)
    lengths = list(_session_lengths(period.commits))
    sizes = Counter(map(_size, lengths))
    return Rhythm(
        active_days=len(days),
        longest_streak=_longest_streak(days),
        sessions={size: sizes[size] for size in ("deep", "medium", "short")},
        session_minutes=round(sum(lengths, timedelta()) / timedelta(minutes=1)),
        by_hour=[hours[hour] for hour in range(24)],
    )


def _session_lengths(commits: list[Commit]) -> Iterator[timedelta]:
    """Author by author: two people's commits would otherwise bridge each other's breaks."""
    by_author: defaultdict[str, list[datetime]] = defaultdict(list)
    for commit in commits:
        by_author[commit.author].append(commit.authored)
    for moments in by_author.values():
        first = last = min(moments)
        for moment in sorted(moments):
            if moment - last >= _BREAK:
                yield last - first
                first = moment
            last = moment
        yield last - first


def _size(length: timedelta) -> str:
    if length >= _DEEP_FROM:
        return "deep"
    return "medium" if length >= _MEDIUM_FROM else "short"


def _longest_streak(days: set[date]) -> int:
    # Days in a row are equally far from their place in the sorted list.
    streaks = Counter(day.toordinal() - place for place, day in enumerate(sorted(days)))
    return max(streaks.values(), default=0)
