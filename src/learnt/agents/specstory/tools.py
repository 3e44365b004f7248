"""A tool call as SpecStory renders it, which differs by agent and by version."""

import html
import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from learnt.agents.claude.tools import REJECTIONS
from learnt.agents.payload import object_at, text_at
from learnt.agents.specstory.markdown import code_blocks
from learnt.store.events import Result, Tool

_NAMES: dict[Tool, str] = {
    "shell": r"bash|shell|shell_command|exec_command|run_(terminal|shell)_\w+|run_in_terminal",
    "read": r"read|read_file\w*|copilot_readFile",
    "edit": r"write|(multi)?edit|(code_)?edit(_file\w*)?|search_replace|apply_patch|write_file|create_file"
    r"|copilot_(multiReplaceString|replaceString|insertEdit|applyPatch|createFile)",
    "search": r"grep\w*|glob\w*|ls|list_dir\w*|\w+_search|copilot_(find|search|list)\w+",
}
_NAME = re.compile(r'data-tool-name="([^"]*)"|Tool use: \*\*([^*\n]+)\*\*')
_SHELL_LANGUAGES = ("bash", "sh", "shell", "zsh", "powershell")
_INLINE_CODE = re.compile(r"^(?:<summary>Tool use: \*\*\w+\*\*)? ?`(?!``)(.+)`(?:</summary>)?$", re.MULTILINE)
_COMMAND_IN_SUMMARY = re.compile(r"Run command: ([^<]+)(</summary>)?")
_PATH = re.compile(
    r"(?:Read|Edit) file: ([^<\n]+)|\]\(file://([^)#\s]+)|^The file (.+?) has been updated", re.MULTILINE
)
_EXIT_CODE = re.compile(
    r"^(?:Exit code:?|Process exited with code) (-?\d{1,10})$\n?", re.MULTILINE | re.IGNORECASE
)
_LINES_OF_PREAMBLE = 4  # some agents put a chunk id and a duration before the exit code
_REPORTS_EVERY_FAILURE = "Bash"


def call_in(section: str) -> dict[str, Any]:
    """The fields of the tool event."""
    found = _NAME.search(section)
    name = (found[1] or found[2] or "") if found else ""
    tool = next((tool for tool, names in _NAMES.items() if re.fullmatch(names, name, re.IGNORECASE)), "other")
    blocks = code_blocks(section)
    if tool == "shell":
        command, output = _command_and_output(section, blocks)
        result, output, exit_code = _ending(name, output)
        return {"tool": tool, "command": command, "result": result, "text": output, "exit_code": exit_code}
    return {
        "tool": tool,
        "result": "rejected" if any(code.startswith(REJECTIONS) for _, code in blocks) else "unknown",
        "paths": _paths(section) if tool in ("read", "edit") else (),
        "content": _added_lines(blocks) if tool == "edit" else "",
    }


def _command_and_output(section: str, blocks: list[tuple[str, str]]) -> tuple[str, str]:
    language, first = blocks[0] if blocks else ("", "")
    if language in _SHELL_LANGUAGES:
        return first, blocks[1][1] if len(blocks) > 1 else ""
    if language == "json" and (command := _command_in_parameters(first)):
        return command, ""
    if inline := _INLINE_CODE.search(section.partition("\n```")[0]):
        return html.unescape(inline[1]) if inline[0].startswith("<") else inline[1], first
    # The ending is optional in the pattern, so that a long text is not searched again from each opening.
    summary = next((found for found in _COMMAND_IN_SUMMARY.finditer(section) if found[2]), None)
    return html.unescape(summary[1]) if summary else "", first


def _command_in_parameters(code: str) -> str:
    with suppress(ValueError, RecursionError):
        parameters = json.loads(code)
        return text_at(parameters, "command") or text_at(object_at(parameters, "commandLine"), "original")
    return ""


def _ending(name: str, output: str) -> tuple[Result, str, int | None]:
    """Cursor and Copilot leave no exit code, and it is not guessed from the output."""
    if output.startswith(REJECTIONS):
        return "rejected", "", None
    found = _EXIT_CODE.search(output)
    if found and output.count("\n", 0, found.start()) < _LINES_OF_PREAMBLE:
        return "failed" if int(found[1]) else "ok", output[found.end() :], int(found[1])
    return "ok" if name == _REPORTS_EVERY_FAILURE else "unknown", output, None


def _paths(section: str) -> tuple[str, ...]:
    if inline := _INLINE_CODE.search(section.partition("\n```")[0]):
        return (inline[1],)
    found = _PATH.search(section)
    return (found[1] or found[3] or unquote(found[2]),) if found else ()


def _added_lines(blocks: list[tuple[str, str]]) -> str:
    lines = [line for language, code in blocks if language == "diff" for line in code.split("\n")]
    return "\n".join(line[1:] for line in lines if line.startswith("+") and not line.startswith("+++"))
