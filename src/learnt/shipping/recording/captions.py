"""A step in the words that a person would use."""

from collections.abc import Collection

from learnt.browser.steps import Step
from learnt.safety.redaction import redact

_DOTS = "••••••"
_LONGEST_QUOTE = 60


def caption(step: Step, name: str, passwords: Collection[str] = (), *, is_secret: bool = False) -> str:
    """`name` is what the page calls the target, if anything; `is_secret` is for a password field."""

    def quoted(text: str) -> str:
        line = masked(text, passwords)
        line = line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 1]}…"
        return f"“\u2068{line}\u2069”"  # isolated, so that right-to-left text does not reorder the sentence

    value = "the password" if is_secret else quoted(step.value)
    field, thing = (quoted(name),) * 2 if name else ("the marked field", "the marked item")
    page = "the home page" if step.value == "/" else masked(step.value, passwords)
    return {
        "goto": f"Open {page}",
        "click": f"Click {thing}",
        "fill": f"Type {value} into {field}" if step.value else f"Clear {field}",
        "select": f"Choose {value} in {field}",
        "check": f"Tick {thing}",
        "hover": f"Point at {thing}",
        "press": "Press a key" if is_secret and len(step.value) == 1 else f"Press {step.value}",
        "expect_text": f"The page shows {quoted(step.value)}",
        "expect_no_text": f"{quoted(step.value)} is not shown{' here' if step.target else ''}",
        "expect_visible": f"You can see {thing}",
        "expect_hidden": f"{quoted(name or step.target)} is not shown",
        "expect_value": f"You can see {value} in {field}" if step.value else f"There is nothing in {field}",
        "expect_count": f"There {'is' if step.value == '1' else 'are'} {step.value} of these",
        "expect_path": f"You are now on {page}",
    }[step.do]


def masked(text: str, passwords: Collection[str]) -> str:
    for password in sorted(passwords, key=len, reverse=True):
        text = text.replace(password, _DOTS)
    return " ".join(redact(text).split())
