"""Text arrives whole or is refused, whatever the locale."""

import json
import os
import subprocess

import pytest

from tests.support.driver import SCRIPTS, Learnt

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
LATIN = {"PYTHONIOENCODING": "latin-1"}


def run(repo, locale, *arguments, piped=b""):
    command = [SCRIPTS / "learnt", *arguments]
    return subprocess.run(command, cwd=repo, env=os.environ | locale, input=piped, capture_output=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_stdin_is_read_like_a_file(repo, learnt, encoding):
    row = json.dumps({"skill": "部署", "event": "completed"}, ensure_ascii=False)
    assert run(repo, LATIN, "timeline", "add", "-", piped=row.encode(encoding)).returncode == 0
    assert learnt("timeline")["activities"][0]["skill"] == "部署"


def test_a_lesson_can_be_piped_unless_it_is_no_text(repo, learnt):
    assert run(repo, LATIN, "add", "-", piped="金额用整数\r\n".encode()).returncode == 0
    refused = run(repo, LATIN, "add", "-", piped=b"caf\xe9 is closed")
    assert (refused.returncode, b"not UTF-8" in refused.stderr) == (1, True)
    assert learnt.texts() == ["金额用整数"]


def test_utf8_arguments_survive_an_ascii_locale(repo, learnt):
    assert run(repo, ASCII, "add", "日期用 UTC".encode()).returncode == 0
    assert learnt.texts() == ["日期用 UTC"]


@pytest.mark.parametrize("command", ["add", "show", "checkpoint save", "config set model.name"])
def test_an_unreadable_argument_is_refused_and_not_cut(learnt, command):
    done = learnt.run(*command.split(), "caf\udce9 is closed")
    assert (done.code, "'caf? is closed' is neither UTF-8" in done.err) == (2, True)


def test_a_path_keeps_its_bytes(home, learnt):
    learnt.add("Use tabs")
    target = home / "caf\udce9.md"
    assert learnt("onboard", "--output", target)["files"] == [str(target)]
    assert "Use tabs" in target.read_text()


def test_a_name_that_cannot_be_stored_is_refused_by_name(home, learnt):
    folder = home / "caf\udce9"
    folder.mkdir()
    for done in (learnt.run("export", "--output", folder / "out"), Learnt(folder).run("add", "Use tabs")):
        assert (done.code, "caf?" in done.err, "Rename it" in done.err) == (1, True, True)
    assert list(folder.iterdir()) == []


def test_a_latin_terminal_gets_a_plain_bar_and_a_guide_stays_utf8(repo, learnt):
    learnt.add("金额用整数")
    assert run(repo, LATIN, "list").stdout.startswith(b"########.. 0.80")
    assert "金额用整数" in run(repo, LATIN, "onboard").stdout.decode()
