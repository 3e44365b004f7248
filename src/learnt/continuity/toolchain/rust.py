"""Cargo.toml."""

from collections.abc import Iterator

from learnt.base import bounded_toml
from learnt.continuity.toolchain.facts import Command, Description, EntryPoint, Fact, Purpose
from learnt.continuity.toolchain.manifest import Manifest, strings_at

_COMMANDS: dict[Purpose, str] = {"build": "build", "test": "test", "lint": "clippy", "type-check": "check"}


def read(manifest: Manifest) -> Iterator[Fact]:
    data = bounded_toml.loads(manifest.text)
    table, flag = ("workspace", " --workspace") if "workspace" in data else ("package", "")
    for purpose, name in _COMMANDS.items():
        yield Command(purpose, f"cargo {name}{flag}", manifest.nearest_toml_key(table), is_declared=False)
    package = strings_at(data, "package")
    if "description" in package:
        yield Description(package["description"], manifest.nearest_toml_key("package.description"))
    binaries = data["bin"] if isinstance(data.get("bin"), list) else []
    for binary in map(strings_at, binaries):
        if "name" in binary and "path" in binary:
            naming = (origin for origin, line in manifest.lines() if binary["path"] in line)
            yield EntryPoint(binary["name"], binary["path"], next(naming, manifest.start))
