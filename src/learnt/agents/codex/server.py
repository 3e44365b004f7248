"""learnt's table among the MCP servers in config.toml.

The table is added and removed as text, so that no other byte changes. It has no closing marker: Codex
writes its own new tables before a file's last comment, which would put them inside a marked block.
"""

import re
from typing import Any

from learnt.agents.codex.config import Config
from learnt.agents.payload import object_at
from learnt.agents.protocol import Plan, Target
from learnt.agents.saved_file import NEXT_STEP
from learnt.agents.server_entry import SERVER_NAME, Entry, stdio_entry
from learnt.base.errors import LearntError

_SERVERS = "mcp_servers"
# Codex starts a server with few variables. These say where the store is, and whether learnt is on.
_PASSED_ON = ["LEARNT_HOME", "LEARNT_OFF", "LEARNT_CHILD", "XDG_DATA_HOME"]
_CREATED = "created config.toml"
# A header of ours, the line breaks before it, and what follows up to the last line that sets something.
_OUR_TABLE = re.compile(
    rf"""(?:\A|(?:\r?\n){{1,2}})[ \t]*\[{_SERVERS}\.["']?{SERVER_NAME}["']?[.\]][^\r\n]*"""
    r"(?:(?:\s*+#[^\r\n]*+)*+\s++[^\[#\s][^\r\n]*+)*+"
)


def install(config: Config, target: Target, receipt: list[str]) -> Plan:
    found = config.setting(_SERVERS, SERVER_NAME)
    if not isinstance(config.settings.get(_SERVERS, {}), dict):
        raise LearntError(f"{config.path}: {_SERVERS} is not a table", NEXT_STEP)
    if found is not None and not _is_ours(found, target):
        return Plan(advice=[f'{config.path} already has an MCP server called "{SERVER_NAME}"; it stays.'])
    receipt = [note for note in receipt if note == _CREATED and found] if config.exists else [_CREATED]
    entry = _updated(found or {}, target)
    if entry == found:
        return Plan(receipt=receipt)
    text = _with_table(_without_table(config.text) if found else config.text, entry)
    if not _changes_only_entry(config, text, entry):
        return Plan(receipt=receipt, advice=[_by_hand(config, "add")])
    return Plan([config.saving(text)], receipt)


def uninstall(config: Config, target: Target, receipt: list[str]) -> Plan:
    if not _is_ours(config.setting(_SERVERS, SERVER_NAME), target):
        return Plan()
    text = _without_table(config.text)
    if not _changes_only_entry(config, text, None):
        return Plan(advice=[_by_hand(config, "remove")])
    return Plan([config.deletion() if not text and _CREATED in receipt else config.saving(text)])


def _is_ours(entry: object, target: Target) -> bool:
    return isinstance(entry, dict) and entry.get("args") == target.mcp_command[1:]


def _updated(found: Entry, target: Target) -> Entry:
    """What the user added, such as a timeout or a variable, is kept."""
    wanted = stdio_entry(target)
    theirs = {name: value for name, value in object_at(found, "env").items() if name != "LEARNT_HOME"}
    entry = {**found, **wanted, "env_vars": found.get("env_vars", _PASSED_ON)}
    entry["env"] = theirs | wanted.get("env", {})
    return {key: value for key, value in entry.items() if value != {}}


def _with_table(text: str, entry: Entry) -> str:
    import tomlkit  # slow to import, and only an install writes

    table = tomlkit.dumps({_SERVERS: {SERVER_NAME: entry}})
    if not text:
        return table
    newline = "\r\n" if "\r\n" in text else "\n"
    body = text.removesuffix("\n").removesuffix("\r")
    return body + f"\n\n{table.rstrip()}".replace("\n", newline) + text[len(body) :]


def _without_table(text: str) -> str:
    rest = _OUR_TABLE.sub("", text)
    return rest.lstrip("\r\n") if text.startswith(f"[{_SERVERS}.{SERVER_NAME}]") else rest


def _changes_only_entry(config: Config, text: str, entry: Entry | None) -> bool:
    import tomllib  # slow to import, and only an install needs it

    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return _parts(settings) == (entry, _parts(config.settings)[1])


def _parts(settings: dict[str, Any]) -> tuple[Entry | None, dict[str, Any]]:
    """learnt's entry, and everything else."""
    servers = dict(settings.get(_SERVERS, {}))
    return servers.pop(SERVER_NAME, None), settings | {_SERVERS: servers}


def _by_hand(config: Config, verb: str) -> str:
    arguments = f"{SERVER_NAME} -- learnt mcp" if verb == "add" else SERVER_NAME
    return f"learnt cannot safely edit the servers in {config.path}: run `codex mcp {verb} {arguments}`."
