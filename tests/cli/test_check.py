import json
import os

import pytest

from tests.support.driver import Learnt
from tests.support.repositories import commit, git

LOG = "console.log(1)\n"
CODE = "".join(f"step{number}()\n" for number in range(10))


def teach(learnt, text, *check, stance="nudge"):
    learnt("guard", "add", learnt.add(text)["id"], *check, "--stance", stance)


@pytest.fixture
def guarded(learnt, repo):
    commit(repo, {"CHANGELOG.md": "One\n", "src/old.js": LOG + CODE, ".gitignore": "ignored.js\n"})
    teach(learnt, "The release job owns the history file", "--path", "CHANGELOG.md")
    teach(learnt, "Output goes through the {logger}", "--path", "src/", "--content", r"^console\.log\(")
    return learnt


def found(learnt, *options):
    done = learnt.run("check", "--json", *options)
    assert done.err == ""
    violations = json.loads(done.out)["violations"]
    assert done.code == (1 if violations else 0)
    return [(each["path"], each["line"]) for each in violations]


def test_only_added_lines_count(guarded, repo):
    assert found(guarded) == []
    (repo / "src/old.js").write_text(LOG + CODE + LOG)
    for name in ("src/new.js", "src/ignored.js", "tool.js"):
        (repo / name).write_text(LOG)
    before = git(repo, "status", "--short"), git(repo, "count-objects")
    assert found(Learnt(repo / "src")) == [("src/new.js", 1), ("src/old.js", 12)]
    assert (git(repo, "status", "--short"), git(repo, "count-objects")) == before
    assert "src/old.js:12: error: Output goes through" in guarded.run("check").out


def test_staged_reads_the_index(guarded, repo):
    (repo / "src/new.js").write_text(LOG)
    assert found(guarded, "--staged") == []
    git(repo, "add", ".")
    (repo / "src/new.js").write_text("fine()\n")
    assert (found(guarded, "--staged"), found(guarded)) == ([("src/new.js", 1)], [])


def test_base_means_the_merge_base(guarded, repo):
    git(repo, "branch", "topic")
    commit(repo, {"CHANGELOG.md": "Two\n"})
    git(repo, "switch", "topic")
    commit(repo, {"src/new.js": LOG})
    assert found(guarded, "--base", "main") == [("src/new.js", 1)]


def test_renames_add_no_lines_but_change_a_guarded_path(guarded, repo):
    (repo / "src/old.js").rename(repo / "src/moved.js")
    (repo / "CHANGELOG.md").rename(repo / "HISTORY.md")
    assert found(guarded) == [("CHANGELOG.md", None)]
    git(repo, "add", "--all")
    assert found(guarded, "--staged") == [("CHANGELOG.md", None)]


def test_deletions_binaries_links_and_nested_repositories(guarded, repo):
    git(repo, "rm", "CHANGELOG.md")
    (repo / "src/image.png").write_bytes(b"\0\n" + LOG.encode())
    (repo / "src/link.js").symlink_to("old.js")
    git(repo, "init", "src/nested")
    assert found(guarded) == [("CHANGELOG.md", None)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_however_a_file_is_saved(guarded, repo, encoding):
    (repo / "src/old.js").write_text(LOG + CODE + "é\nconsole.log(2)", encoding=encoding, newline="\r\n")
    assert found(guarded) == [("src/old.js", 13)]


def test_a_stray_nul_hides_no_line(guarded, repo):
    (repo / "src/new.js").write_text(f"// \0\n{CODE}{LOG}")
    assert [path for path, _ in found(guarded)] == ["src/new.js"]


def test_odd_names_and_diff_settings(guarded, repo):
    settings = ["diff.noprefix true", "diff.external false", "color.ui always", "diff.renames copies"]
    for setting in [*settings, "diff.autoRefreshIndex false", "core.splitIndex true"]:
        git(repo, "config", *setting.split())
    os.utime(repo / "CHANGELOG.md", (1, 1))
    names = ["src/*.js", 'src/a "b"\n.js', "src/购物车.js"]
    for name in names:
        (repo / name).write_text(LOG)
    assert found(guarded) == [(name, 1) for name in names]


def test_before_the_first_commit(home):
    git(home, "init", "new")
    learnt = Learnt(home / "new")
    teach(learnt, "Output goes through the logger", "--content", "console")
    (home / "new/a.js").write_text(LOG)
    assert found(learnt) == [("a.js", 1)]
    git(home / "new", "add", ".")
    assert found(learnt, "--staged") == [("a.js", 1)]


def test_advisory_guards_warn_and_retired_lessons_are_silent(learnt, repo):
    teach(learnt, "Output goes through the logger", "--content", "console", stance="advise")
    (repo / "a.js").write_text(LOG)
    [warning] = learnt("check")["advisories"]
    learnt("reject", warning["lesson"])
    assert learnt("check") == {
        "violations": [],
        "advisories": [],
        "warnings": [],
        "guards": 0,
        "changed_files": 1,
    }


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_secrets_are_redacted(guarded, repo, form):
    token = "ghp_" + "aB3dE6gH9" * 4
    (repo / "src/new.js").write_text(f"console.log('{token}')\n")
    out = guarded.run("check", "--format", form).out
    assert "[REDACTED]" in out
    assert token not in out


def test_sarif(guarded, repo):
    (repo / "src/é b.js").write_text("\n" + LOG)
    [run] = json.loads(guarded.run("check", "--format", "sarif").out)["runs"]
    [result], [rule] = run["results"], run["tool"]["driver"]["rules"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], result["level"]) == (rule["id"], "error")
    assert result["message"]["text"] == "Output goes through the {{logger}}"
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("src/%C3%A9%20b.js", 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--base nowhere", "no commit 'nowhere'"),
        ("--base=--output=x", "no commit"),
        ("--staged --base main", "different diffs"),
        ("--json --format sarif", "contradicts"),
    ],
)
def test_wrong_usage(learnt, options, cause):
    done = learnt.run("check", *options.split())
    assert (done.code, bool(done.out)) == (2, "--json" in options)
    assert cause in done.err


def test_outside_a_repository(home):
    assert "not a git repository" in Learnt(home).run("check").err
