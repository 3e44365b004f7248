"""pyproject.toml."""

import shlex
from collections.abc import Iterator

from learnt.base import bounded_toml
from learnt.continuity.toolchain.facts import Command, Description, EntryPoint, Fact, Origin, Purpose
from learnt.continuity.toolchain.manifest import Manifest, strings_at, table_at

# By their table under `tool`.
_TOOLS: dict[str, tuple[Purpose, str]] = {
    "pytest": ("test", "pytest"),
    "ruff": ("lint", "ruff check ."),
    "mypy": ("type-check", "mypy ."),
    "pyright": ("type-check", "pyright"),
}
_LOCK_FILES = {
    "uv.lock": ("uv sync", "uv run "),
    "poetry.lock": ("poetry install", "poetry run "),
    "pdm.lock": ("pdm install", "pdm run "),
}
_DEVELOPMENT_EXTRAS = ("dev", "test", "tests")


def read(manifest: Manifest) -> Iterator[Fact]:
    data = bounded_toml.loads(manifest.text)
    yield from _commands(manifest, data)
    for table in ("project", "tool.poetry"):
        if description := strings_at(data, *table.split(".")).get("description"):
            yield Description(description, manifest.nearest_toml_key(f"{table}.description"))
        for name, target in strings_at(data, *table.split("."), "scripts").items():
            yield EntryPoint(name, target, manifest.nearest_toml_key(f"{table}.scripts.{name}"))


def _commands(manifest: Manifest, data: object) -> Iterator[Command]:
    launcher = ""
    if lock := next(filter(manifest.has_neighbour, _LOCK_FILES), None):
        install, launcher = _LOCK_FILES[lock]
        yield Command("set-up", install, Origin(lock, 1), is_declared=False)
    elif table_at(data, "project"):
        yield _pip_install(manifest, data)
    for tool, (purpose, line) in _TOOLS.items():
        if tool in table_at(data, "tool"):
            # A folder on the command line would override the files that the project chose.
            line = line.removesuffix(" .") if "files" in table_at(data, "tool", tool) else line
            yield Command(
                purpose, launcher + line, manifest.nearest_toml_key(f"tool.{tool}"), is_declared=False
            )


def _pip_install(manifest: Manifest, data: object) -> Command:
    extras = table_at(data, "project", "optional-dependencies")
    extra = next((name for name in _DEVELOPMENT_EXTRAS if name in extras), "")
    origin = manifest.nearest_toml_key(f"project.optional-dependencies.{extra}" if extra else "project")
    target = shlex.quote(f".[{extra}]" if extra else ".")
    return Command("set-up", f"pip install -e {target}", origin, is_declared=False)
