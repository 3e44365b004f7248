"""The skills and commands that the agents load in a work tree: the user's, the project's and plugins'."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from learnt.agents import frontmatter
from learnt.agents.payload import encodable, object_at
from learnt.agents.skill_sources import LOADINGS, Loading, Source

_SKILL_FILE = "SKILL.md"
_WHEN_FIELDS = ("description", "when_to_use", "when-to-use")
_TRIGGER_FIELDS = ("triggers", "trigger", "keywords")
_CODEX_POLICY = "agents/openai.yaml"


@dataclass(frozen=True)
class InstalledSkill:
    agent: str
    name: str  # as that agent calls it
    path: Path
    description: str
    triggers: tuple[str, ...]
    body: str
    on_request_only: bool  # only the user can call it; the model cannot


def installed(root: Path, agents: Iterable[str] = LOADINGS) -> list[InstalledSkill]:
    """A file that several agents load comes once for each."""
    return [skill for agent in agents for skill in _loaded_by(agent, LOADINGS[agent](root))]


def fingerprint(root: Path) -> str:
    """Changes whenever `installed` would, and costs no reading of skills."""
    parts: list[object] = []
    for loading in (find(root) for find in LOADINGS.values()):
        files = [path for source in loading.sources for path in source.files()]
        files += [path.parent / _CODEX_POLICY for path in files]
        parts += [sorted(loading.switched_off), sorted(loading.on_request_only), *map(_stamp, files)]
    return repr(parts)


def _loaded_by(agent: str, loading: Loading) -> Iterator[InstalledSkill]:
    taken = set(loading.switched_off)
    for source in loading.sources:
        for path in source.files():
            skill = _read(agent, loading, source, path)
            if (skill.description or skill.body.strip()) and taken.isdisjoint([skill.name, str(path)]):
                taken.add(skill.name)
                yield skill


def _read(agent: str, loading: Loading, source: Source, path: Path) -> InstalledSkill:
    fields, body = frontmatter.read(path)
    name = ":".join(filter(None, [source.plugin, _name(loading, source, path, fields)]))
    return InstalledSkill(
        agent=agent,
        name=encodable(name),
        path=path,
        description=" ".join(_texts(fields, _WHEN_FIELDS)),
        triggers=tuple(_texts(fields, _TRIGGER_FIELDS)),
        body=body,
        on_request_only=name in loading.on_request_only or _needs_user(agent, loading, path, fields),
    )


def _name(loading: Loading, source: Source, path: Path, fields: dict[str, Any]) -> str:
    if path.name != _SKILL_FILE:
        return loading.command_separator.join(path.relative_to(source.folder).with_suffix("").parts)
    stated = [] if loading.named_by_folder else _texts(fields, ["name"])
    return stated[0] if stated else path.parent.name


def _needs_user(agent: str, loading: Loading, path: Path, fields: dict[str, Any]) -> bool:
    if path.name != _SKILL_FILE and not loading.model_runs_commands:
        return True
    if agent == "codex":
        metadata = frontmatter.yaml_in(frontmatter.head_of(path.parent / _CODEX_POLICY))
        return _word(object_at(metadata, "policy"), "allow_implicit_invocation") in ("false", "no", "off")
    return agent == "claude" and _word(fields, "disable-model-invocation") in ("true", "yes", "on")


def _word(fields: dict[str, Any], key: str) -> str:
    return "".join(_texts(fields, [key])).lower()


def _texts(fields: dict[str, Any], keys: Iterable[str]) -> list[str]:
    """Only strings: YAML's aliases can make a nested value enormous."""
    values = (fields.get(key) for key in keys)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    texts = dict.fromkeys(item for item in items if isinstance(item, str) and item.strip())
    return [encodable(" ".join(text.split())) for text in texts]


def _stamp(path: Path) -> tuple[str, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return str(path), status.st_mtime_ns, status.st_size
