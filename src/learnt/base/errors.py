"""The errors that users are meant to see."""


class LearntError(Exception):
    """A failure with a known cause. It is shown as one line: the cause, then the next step."""

    exit_code = 1

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(f"{cause.rstrip('.')}. {next_step}".strip())


class UsageError(LearntError):
    """The command was called wrongly."""

    exit_code = 2


class StaleError(LearntError):
    """What the user was looking at has changed since."""
