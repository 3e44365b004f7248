"""Time, always aware and in UTC."""

import re
from datetime import UTC, datetime, timedelta

from learnt.base.errors import UsageError

# Epoch numbers above this are milliseconds: as seconds they would lie past the year 5000.
_MILLISECONDS_FROM = 1e11
# Programs write the years 1 and 9999 for "never", and arithmetic on those overflows.
YEARS = range(1970, 9000)
_SPAN = r"(\d{1,5})[ .]*([a-z]+?)s?(?:[ .]+ago)?"
_UNITS = {
    timedelta(minutes=1): ("m", "min", "minute"),
    timedelta(hours=1): ("h", "hour"),
    timedelta(days=1): ("d", "day"),
    timedelta(weeks=1): ("w", "week"),
    timedelta(days=30): ("mo", "month"),
    timedelta(days=365): ("y", "year"),
}
_DAYS_BACK = {"today": 0, "yesterday": 1}


def now() -> datetime:
    return datetime.now(UTC)


def parse_time(value: object) -> datetime | None:
    """Read ISO 8601 text, or seconds or milliseconds since the epoch. A time without a zone is UTC."""
    moment = _as_time(value)
    return moment if moment and moment.year in YEARS else None


def _as_time(value: object) -> datetime | None:
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value.strip().upper())
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS_FROM else value, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


def parse_since(text: str) -> datetime:
    """Read what a person gives to `--since`. A day begins at their own midnight."""
    wording = text.strip().lower()
    try:
        if wording in _DAYS_BACK:
            midnight = now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
            return (midnight - timedelta(days=_DAYS_BACK[wording])).astimezone(UTC)
        if span := re.fullmatch(_SPAN, wording):
            unit = next(unit for unit, names in _UNITS.items() if span[2] in names)
            return now() - int(span[1]) * unit
        return datetime.fromisoformat(wording.upper()).astimezone(UTC)
    except (ValueError, OverflowError, OSError, StopIteration):
        raise UsageError(
            f"{text!r} is not a time", 'Give one like 7d, "2 weeks ago" or 2026-03-01.'
        ) from None


def spoken(seconds: float) -> str:
    """A duration in its largest sensible unit."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
