"""A rollout's tool records as the fields of an event."""

import re
import shlex
from pathlib import PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec

from learnt.agents.codex.patches import added_by, paths_in
from learnt.agents.codex.records import Payload, as_text
from learnt.agents.payload import object_at, text_at
from learnt.store.events import Result

Fields = dict[str, Any]

# What the user ran with `!`, and a look at a command that has its own record.
NOT_THE_MODELS_COMMANDS = ("user_shell", "unified_exec_interaction")

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell_call")
_SHELLS = ("bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell", "cmd")
_SCRIPT_FLAGS = ("-c", "-lc", "-Command", "/c")
_PATCH_IN_SHELL = re.compile(r"apply_?patch\b.*\*\*\* Begin Patch", re.DOTALL)
_FILE_ADDRESS = re.compile(r"file://(?:/(?=[A-Za-z]:))?")

# What Codex puts before a tool's own output. Only this part is believed about how the call ended.
_PREAMBLE = re.compile(
    r"(?:(?:Chunk ID|Wall time|Process|Exit code|Original token|Total output|Script)\b.*\n)+Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Process exited with code|Exit code:) (-?\d{1,10})\n")
_PROCESS = re.compile(r"Process running with session ID (\d+)")
_ENDINGS: dict[Result, re.Pattern[str]] = {
    "denied": re.compile(r"(?:\s*Script error:\n)?(?:Command|Tool call) blocked by PreToolUse hook"),
    "rejected": re.compile(r".*rejected by user(?! approval)|user (?:rejected|cancelled) MCP tool call"),
    "unknown": re.compile(r"(?:Wall time: .*\n)?aborted"),
    "failed": re.compile(r"\s*Script error:|apply_patch verification failed|patch rejected"),
}
_STATUSES: dict[str, Result] = {"completed": "ok", "failed": "failed", "declined": "rejected"}


class Ending(NamedTuple):
    result: Result
    text: str
    exit_code: int | None = None
    process: str = ""  # set while the command still runs


def arguments_of(call: Payload) -> dict[str, Any]:
    return call.action if isinstance(call.action, dict) else _object_in(as_text(call.arguments))


def requested(call: Payload) -> Fields:
    """What the model asked for."""
    name, arguments = "" if as_text(call.namespace).startswith("mcp") else call.name, arguments_of(call)
    if name == "apply_patch":
        return _patch(as_text(call.input) or text_at(arguments, "input"))
    if name not in _SHELL_TOOLS and call.type not in _SHELL_TOOLS:
        return {"tool": "other"}
    command = _command_line(arguments.get("cmd") or arguments.get("command"))
    if _PATCH_IN_SHELL.match(command):
        return _patch(command)
    return {"tool": "shell", "command": command}


def executed(item: Payload) -> Fields:
    """A command that Codex ran, or tried to."""
    fields: Fields = {"tool": "shell", "command": _command_line(item.command)}
    if folder := as_text(item.cwd):
        fields["cwd"] = unquote(_FILE_ADDRESS.sub("", folder)) if _FILE_ADDRESS.match(folder) else folder
    if item.status == "declined":
        return fields | {"result": "rejected"}
    if type(item.exit_code) is not int:
        return fields | {"result": "unknown"}
    result = "failed" if item.exit_code else "ok"
    return fields | {"result": result, "exit_code": item.exit_code, "text": as_text(item.aggregated_output)}


def changed(item: Payload) -> Fields:
    """A patch that Codex applied, or tried to."""
    changes = item.changes if isinstance(item.changes, dict) else {}
    moved = [text_at(change, "move_path") for change in changes.values()]
    return {
        "tool": "edit",
        "paths": tuple(filter(None, [*changes, *moved])),
        "content": "\n".join(filter(None, map(_added, changes.values()))),
        "result": _STATUSES.get(as_text(item.status), "ok" if item.success else "failed"),
        "text": as_text(item.stderr) or as_text(item.stdout),
    }


def ending_of(output: str, *, is_shell: bool) -> Ending:
    """How a call ended, from what the model was told."""
    if output.startswith('{"output"'):  # the `shell` tool of 2025
        wrapped = _object_in(output)
        if type(exit_code := object_at(wrapped, "metadata").get("exit_code")) is int:
            return _exited(exit_code, text_at(wrapped, "output"))
    preamble = found[0] if (found := _PREAMBLE.match(output)) else ""
    text = output.removeprefix(preamble)
    if found := _EXIT_CODE.search(preamble):
        return _exited(int(found[1]), text)
    if found := _PROCESS.search(preamble):
        return Ending("unknown", text, process=found[1])
    result = next((result for result, pattern in _ENDINGS.items() if pattern.match(text)), None)
    return Ending(result or ("unknown" if is_shell else "ok"), "" if result == "rejected" else text)


def _exited(exit_code: int, text: str) -> Ending:
    return Ending("failed" if exit_code else "ok", text, exit_code)


def _patch(text: str) -> Fields:
    return {"tool": "edit", "paths": paths_in(text), "content": added_by(text)}


def _added(change: object) -> str:
    is_new = text_at(change, "type") == "add"
    return (
        text_at(change, "content").removesuffix("\n") if is_new else added_by(text_at(change, "unified_diff"))
    )


def _command_line(command: object) -> str:
    """What the model wrote, without the shell that Codex put around it."""
    if not isinstance(command, list):
        return as_text(command)
    words = [as_text(word) for word in command]
    is_script = len(words) > 2 and PureWindowsPath(words[0]).stem in _SHELLS and words[-2] in _SCRIPT_FLAGS
    return words[-1] if is_script else shlex.join(words)


def _object_in(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError):
        return {}
