"""`python -m tests.fuzz SECONDS [PARSER...]`: so long for each of our parsers. CI does not run it."""

import json
import sys
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import get_args

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from learnt.agents.jsontext import JsonText
from learnt.base import frontmatter, quickjson
from learnt.base.errors import LearntError
from learnt.continuity.checkpoints import document
from learnt.continuity.health import parsing
from learnt.forge.things import Comment, CommentKind
from learnt.safety.untrusted import Untrusted
from learnt.triage.bots import reading
from learnt.triage.bots.table import BOTS
from learnt.workshop import plan
from learnt.workshop.todos import entries


def texts(pieces):
    """Mostly a format's own pieces, given between bars: plain noise never gets past the first line."""
    own = st.sampled_from([*pieces.split("|"), "\n", "\n", " ", "\r\n", "\t", "a", "1", "²", "9" * 5000])
    return st.lists(st.one_of(own, own, own, st.text(max_size=3)), max_size=40).map("".join)


def containers(inner):
    return st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)


MARKDOWN = "\n# |\n## |\n### |\n- |\n- [ ] |\n- [x] |\n1. |\n```|`|**|~~|<!--|-->|:|,|(|)|  "
YAML = "\ntitle: |\nbranch: |\ntimestamp: |\nfiles_modified:"
YAML += "|\n  - |[|]|{|}|&a |*a|!!int |? |'|\"|\\U|>|0001-01-01"
HTML = '<details>|</details>|<summary>|</summary>|<img alt="P1">|![high](x)'
HTML += "|&#|;|Nitpick comments|Bug: |`a.py`|1-2"
OUTPUT = (
    'a.py|:1:2: |error| passed| failed|FAILED |TOTAL |%|.|Tests: |ok |{|}|[|]|"|(1,2): |Found | errors|Ran '
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text()
VALUES = st.recursive(SCALARS, containers, max_leaves=8)
JSON = texts('{|}|[|]|,|:|"|"a"|\\|\\u|null|-|e|//|/*|*/')


def plans(text):
    with suppress(LearntError):
        assert all(each.name for each in plan.parse(text).workstreams)


def checkpoints(head, body):
    with suppress(LearntError):
        if read := document.parse(f"---\n{head}\n---\n{body}", datetime.now(UTC)):
            assert document.parse(document.render(read)).ts.year == read.ts.year


def frontmatters(head):
    with suppress(LearntError):
        assert isinstance(frontmatter.split(f"---\n{head}\n---\nBody")[0], dict)


def quick_json(value, text):
    assert quickjson.loads(json.dumps(value)) == json.loads(quickjson.dumps(value)) == value
    with suppress(ValueError):
        quickjson.loads(text)


def tool_output(text, category):
    parsing.read(text.split("\n"), category)
    assert (parsing.coverage(text) or 0) >= 0


def todos(text):
    assert all(entry.title for entry in entries.open_entries(text))


def bots(text, bot, kind):
    who = {"author": bot.logins[0], "is_bot": True, "created": datetime.now(UTC)}
    assert reading.read(Comment(id=1, kind=kind, body=Untrusted(text), url="", **who)).kind


def json_text(value, indent, remark, text):
    with suppress(ValueError):
        JsonText(text)
    edited = JsonText(json.dumps({"own": value}, indent=indent)[:-1] + remark + "}")
    edited.append((), value, "added")
    assert edited.value == {"own": value, "added": value}
    edited.remove(("added",))
    assert edited.value == {"own": value}


PARSERS = {
    plans: [texts(f"{MARKDOWN}|\n## Workstream |\n### Workstream: |\nDepends on: |\nFiles: |a.py")],
    checkpoints: [texts(YAML), texts(f"{MARKDOWN}|\n## Working on: |Summary|Notes|Remaining Work")],
    frontmatters: [texts(YAML)],
    quick_json: [VALUES, JSON],
    tool_output: [texts(OUTPUT), st.sampled_from(get_args(parsing.Category))],
    todos: [texts(f"{MARKDOWN}|Completed|**Priority:** |P1")],
    bots: [texts(f"{MARKDOWN}|{HTML}"), st.sampled_from(BOTS), st.sampled_from(get_args(CommentKind))],
    json_text: [
        VALUES,
        st.sampled_from([None, 2, "\t"]),
        st.sampled_from(["", ",", "// ,\n", "/*}*/"]),
        JSON,
    ],
}


def holds(parser, seconds):
    started, tried = time.monotonic(), 0

    @settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.tuples(*PARSERS[parser]))
    def attempt(arguments):
        nonlocal tried
        tried += 1
        parser(*arguments)

    try:
        while time.monotonic() - started < seconds:
            attempt()
    except Exception:
        traceback.print_exc(limit=-3)
        return False
    finally:
        print(f"{parser.__name__}: {tried} inputs in {time.monotonic() - started:.0f} s")
    return True


if __name__ == "__main__":
    seconds, *names = sys.argv[1:]
    results = [holds(parser, float(seconds)) for parser in PARSERS if not names or parser.__name__ in names]
    sys.exit(not (results and all(results)))
