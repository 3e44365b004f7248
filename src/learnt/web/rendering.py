"""Templates to HTML. Everything is escaped, and no template says otherwise."""

from datetime import datetime
from functools import cache
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from learnt.base.clock import spoken
from learnt.base.wording import counted
from learnt.reflex.guards.describing import describe


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(f"{template}.html").render(values).encode(errors="replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "day": lambda moment: _local(moment, "%d %b %Y"),
        "minute": lambda moment: _local(moment, "%d %b, %H:%M"),
        "spoken": spoken,
        "describe": describe,
        "number": "{:,}".format,
        "counted": counted,
        "query": lambda values, **more: urlencode(
            {name: each for name, each in {**values, **more}.items() if each}
        ),
    }
    return environment


def _local(moment: datetime, form: str) -> str:
    try:
        return moment.astimezone().strftime(form).lstrip("0")
    except (OverflowError, ValueError):  # an imported row at the edge of the calendar
        return str(moment.date())
