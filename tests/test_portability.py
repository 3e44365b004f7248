"""What would pass here and fail on Windows, where text is not UTF-8 unless that is asked for."""

import ast
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src"
# The position of `encoding` among the arguments.
_METHODS = {"read_text": 0, "write_text": 1, "open": 2}
_FUNCTIONS = {"open": 3}


def relies_on_the_locale(call):
    named = {each.arg: each.value for each in call.keywords}
    if "encoding" in named:
        return False
    if "text" in named and ast.unparse(call.func).startswith("subprocess."):
        return True
    is_method = isinstance(call.func, ast.Attribute)
    name = call.func.attr if is_method else ast.unparse(call.func)
    position = (_METHODS if is_method else _FUNCTIONS).get(name)
    if position is None or len(call.args) > position:
        return False
    if name != "open":
        return True
    # A mode that is no literal belongs to another `open`, such as that of `os` or of a URL opener.
    modes = call.args[position - 2 : position - 1] or [named.get("mode", ast.Constant("r"))]
    return isinstance(modes[0], ast.Constant) and "b" not in modes[0].value


def offences(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return [ast.unparse(call) for call in calls if relies_on_the_locale(call)]


@pytest.mark.parametrize(
    "line", ["p.read_text()", "p.write_text(t)", "p.open('a')", "open(p)", "subprocess.run(c, text=True)"]
)
def test_a_missing_encoding_is_recognised(line):
    assert offences(line) == [line]


def test_all_text_is_read_and_written_in_a_named_encoding():
    found = {path.relative_to(SOURCE): offences(path.read_bytes()) for path in SOURCE.rglob("*.py")}
    assert {path: calls for path, calls in found.items() if calls} == {}
