"""YAML that someone else wrote: measured before it is built, and with every scalar left as text."""

from typing import Any

import yaml

from learnt.base.errors import LearntError

DEEPEST = 30
MOST_ALIASED_VALUES = 10_000

_TOO_DEEP = f"The YAML is nested more than {DEEPEST} levels deep"
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVED_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class InvalidYamlError(LearntError):
    """Text that is no YAML, as opposed to YAML that is over a limit."""


class _TextLoader(_SafeLoader):  # type: ignore[misc]
    """YAML's own guesses would turn `no` into false and the commit `1e10` into a number."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [resolver for resolver in resolvers if resolver[0] in _RESOLVED_TAGS]
        for first, resolvers in _SafeLoader.yaml_implicit_resolvers.items()
    }


def load_all(text: str) -> list[Any]:
    """The documents in the text."""
    try:
        _check_limits(text)
        return list(yaml.load_all(text, Loader=_TextLoader))
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        cause = str(getattr(error, "problem", error))
        if "depth" in cause:  # libyaml reads ahead, and reaches its own limit first
            raise LearntError(_TOO_DEEP) from error
        raise InvalidYamlError(f"The text is not valid YAML ({cause})") from error


def _check_limits(text: str) -> None:
    sizes: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    values = aliased = 0
    for event in yaml.parse(text, Loader=_TextLoader):
        values += 1
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, values))
            sizes[event.anchor] = MOST_ALIASED_VALUES + 1  # one that contains itself has no end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            sizes[anchor] = values - start
        elif isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
            aliased += sizes.get(event.anchor, 1)
        if len(unclosed) > DEEPEST:
            raise LearntError(_TOO_DEEP)
        if aliased > MOST_ALIASED_VALUES:
            raise LearntError(f"The YAML's aliases stand for more than {MOST_ALIASED_VALUES:,} values")
