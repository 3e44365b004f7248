"""`python -m tests.fuzz SECONDS [PARSER...]`: so much CPU time for each. `PARSER:SEED` repeats one input."""

import re
import secrets
import signal
import sys
import time
import traceback

from tests.fuzz import PARSERS
from tests.fuzz.inputs import Inputs
from tests.support.workspace import workspace

SLOWEST_INPUT = 2  # seconds of CPU
_LONGEST_SHOWN = 300


class TooSlow(BaseException):
    """Not an Exception, which a parser might catch."""


def too_slow(*_):
    raise TooSlow


def attempt(name, seed, folder):
    """Where it failed, and a report; None if the property held."""
    inputs = Inputs(seed, folder)
    try:
        signal.setitimer(signal.ITIMER_PROF, SLOWEST_INPUT)
        try:
            PARSERS[name](inputs)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = [each for each in frames if "/learnt/" in each.filename or "/fuzz/" in each.filename]
        place = frame[-2 if isinstance(error, TooSlow) else -1]
        where = f"{type(error).__name__} at {place.filename}:{place.lineno}"
        shown = "".join(f"\n    {shortened(text)}" for text in sorted(inputs.made, key=len)[-3:])
        return where, f"{name}:{seed} {where}: {shortened(str(error))}{shown}"
    return None


def shortened(text):
    return ascii(re.sub(r"(?s)(.{1,60}?)\1{20,}", r"<\1 repeated>", text))[:_LONGEST_SHOWN]


def holds(name, seconds):
    """Goes on after a failure, and reports the first input for each place."""
    name, _, given = name.partition(":")
    first, started, tried, places = int(given or secrets.randbits(40)), time.process_time(), 0, set()
    with workspace() as folder:
        while not tried or (not given and time.process_time() - started < seconds):
            where, report = attempt(name, first + tried, folder) or ("", "")
            tried += 1
            if where and where not in places:
                places.add(where)
                print(report, flush=True)
    print(
        f"{name}: {tried} inputs in {time.process_time() - started:.0f} s, {len(places)} faults", flush=True
    )
    return not places


if __name__ == "__main__":
    signal.signal(signal.SIGPROF, too_slow)
    seconds, *names = sys.argv[1:]
    sys.exit(not all([holds(name, float(seconds)) for name in names or PARSERS]))  # noqa: C419
