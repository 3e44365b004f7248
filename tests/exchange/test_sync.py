"""Two stores and a real bare remote."""

import contextlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import pytest

from learnt.base.clock import now
from learnt.exchange.sync.clone import BRANCH, Clone
from learnt.lessons.memory import Memory
from learnt.store.records import Evidence, Outcome
from tests.support.driver import Learnt, stored_bytes
from tests.support.repositories import git, make_repository

SHOP = "git@example.com:acme/shop.git"
PNPM = "Use pnpm instead of npm."
SECRET = "Deploy through the zanzibar gateway."


class Machine(Learnt):
    def __init__(self, folder, store):
        super().__init__(folder)
        self.store = store

    @contextlib.contextmanager
    def on(self):
        with mock.patch.dict(os.environ, LEARNT_HOME=str(self.store)):
            yield

    def run(self, *arguments):
        with self.on():
            return super().run(*arguments)

    @property
    def memory(self):
        with self.on():
            return Memory.at(self.folder)

    def write(self, name, text):
        path = self.memory.project.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def holds(self, word):
        clone = self.store / "sync" / "clone.git"
        with self.on():
            return word.encode() in stored_bytes() or (clone.exists() and word in objects(clone, "all"))


def objects(repository, which="reachable"):
    if which == "all":
        return git_text(repository, "cat-file", "--batch", "--batch-all-objects")
    return git_text(repository, "log", "--all", "--patch", "--text")


def git_text(repository, *arguments):
    return subprocess.check_output(["git", "-C", repository, *arguments], text=True, errors="replace")


def shared_files(remote):
    return git(remote, "ls-tree", "-r", "--name-only", BRANCH).splitlines()


def sync(*machines):
    return [machine("sync") for machine in machines][-1]


@pytest.fixture
def remote(home):
    git(home, "init", "--quiet", "--bare", "lessons.git")
    return home / "lessons.git"


@pytest.fixture
def machine(home, remote):
    def make(name, origin=SHOP):
        made = Machine(make_repository(home / name / "shop", origin), home / name / "store")
        made("sync", remote)
        return made

    return make


@pytest.fixture
def laptop(machine):
    return machine("laptop")


@pytest.fixture
def desktop(machine):
    return machine("desktop", "https://example.com/acme/shop")


def test_lessons_edits_and_outcomes_merge_and_then_nothing_changes(laptop, desktop, remote):
    lesson = laptop.add(PNPM)
    desktop.add("Answer in British English.", "--global")
    sync(laptop, desktop)
    laptop("edit", lesson["id"], "--text", "Use pnpm, never npm.")
    for each in (laptop, desktop):
        with each.memory.own.writing() as draft:
            for conversation in (str(each.store.parent.name), "both"):
                draft.record(
                    Outcome(ts=now(), lesson=lesson["id"], conversation=conversation, kind="followed")
                )
    sync(desktop, laptop, desktop)
    tip = git(remote, "rev-parse", BRANCH)

    for each in (laptop, desktop):
        assert sorted(each.texts()) == ["Answer in British English.", "Use pnpm, never npm."]
        assert each("show", lesson["id"])["lesson"]["outcomes"] == {"followed": 3}
        assert [each("sync")[name] for name in ("received", "sent")] == [0, 0]
    assert git(remote, "rev-list", "--all") == tip
    with desktop.on():
        assert "never npm" in desktop.told("SessionStart", source="startup")


def test_only_knowledge_leaves_the_machine(laptop, desktop, remote, home):
    laptop.import_rows({"key": "cache", "insight": "The cache is per branch."})
    for name in ("observations/one.jsonl", "conversations/one.jsonl", "cursors.json", "timeline.jsonl"):
        laptop.write(name, '{"id": "1", "text": "private"}\n')
    sync(laptop)
    assert {name.rpartition("/")[2] for name in shared_files(remote)} == {
        "learnt-sync.json",
        "project.json",
        "lessons.jsonl",
    }
    assert str(home) not in objects(remote)

    laptop("config", "set", "sync.level", "full")
    sync(laptop, desktop)
    timeline = desktop.memory.project.folder / "timeline.jsonl"
    assert not timeline.exists()
    desktop("config", "set", "sync.level", "full")
    sync(desktop)
    assert json.loads(timeline.read_text())["text"] == "private"


def test_checkpoints_that_share_a_name_are_both_kept(laptop, desktop):
    laptop.write("checkpoints/работа one.md", "laptop\r\n")
    desktop.write("checkpoints/работа one.md", "desktop\n")
    assert sync(laptop, desktop, laptop, desktop)["checkpoints_sent"] == 0
    for each in (laptop, desktop):
        saved = sorted(path.read_bytes() for path in each.memory.project.folder.glob("checkpoints/*"))
        assert saved == [b"desktop\n", b"laptop\r\n"]


def test_archived_and_erased_checkpoints_do_not_return(laptop, desktop):
    lesson = laptop.add(SECRET)
    laptop("checkpoint", "save", "Launch", "--notes", SECRET)
    done = laptop("checkpoint", "save", "Done")["checkpoint"]
    laptop.write("checkpoints/auto-1.md", "# Automatic\n")
    sync(laptop, desktop)
    laptop("forget", lesson["id"])
    laptop("checkpoint", "archive", done["name"])

    sync(laptop, desktop, laptop)

    assert "Done" not in str(laptop("checkpoint", "list"))
    shown = desktop("checkpoint", "list", "--all-branches")["checkpoints"]
    assert [(each["title"], each["notes"].rstrip(".")) for each in shown] == [
        ("Done", ""),
        ("Launch", "[forgotten]"),
    ]


def test_a_project_is_one_although_its_folder_ids_differ(machine, laptop):
    desktop = machine("desktop", None)
    desktop.add(PNPM)
    assert sync(desktop)["local_only"] == ["shop"]
    assert sync(laptop)["received"] == 0
    git(desktop.folder, "remote", "add", "origin", SHOP)
    laptop.add(SECRET)
    sync(desktop, laptop, desktop)
    assert sorted(laptop.texts()) == sorted(desktop.texts()) == [SECRET, PNPM]


def test_a_renamed_remote_stays_one_project(laptop, desktop):
    laptop.add(PNPM)
    git(laptop.folder, "remote", "set-url", "origin", "git@example.com:acme/store.git")
    laptop.add(SECRET)
    sync(laptop, desktop)
    assert sorted(desktop.texts()) == [SECRET, PNPM]
    assert len(desktop("projects")["projects"]) == 1


def test_lessons_wait_for_a_project_that_is_cloned_later(laptop, machine, home):
    laptop.add(PNPM)
    sync(laptop)
    desktop = machine("desktop", "git@example.com:acme/other.git")
    assert desktop.texts() == []
    assert Machine(make_repository(home / "later", SHOP), desktop.store).texts() == [PNPM]


def test_a_git_remote_that_is_a_path_is_matched_but_not_revealed(machine, remote, home):
    laptop, desktop = (machine(name, home / "shop.git") for name in ("laptop", "desktop"))
    laptop.add(PNPM)
    sync(laptop, desktop)
    assert desktop.texts() == [PNPM]
    assert str(home) not in objects(remote)


@pytest.mark.parametrize("options", [(), ("--global",)])
def test_a_forgotten_lesson_is_erased_everywhere(laptop, desktop, remote, options):
    lesson = laptop.add(SECRET, *options)
    laptop.add(PNPM, *options)
    sync(laptop, desktop)
    desktop("edit", lesson["id"], "--text", "Deploy through zanzibar only.")
    sync(desktop)

    copies = laptop("forget", lesson["id"])["copies"]
    assert f"the sync remote {remote}, until the next `learnt sync`" in copies
    assert not laptop.holds("zanzibar")
    assert desktop.holds("zanzibar")
    assert "zanzibar" in objects(remote)

    for each in (laptop, desktop):
        assert sync(each)["erased"] == 1
        assert each.texts("all") == [PNPM]
        assert not each.holds("zanzibar")
        assert "zanzibar" not in objects(remote)


def test_a_quote_that_was_erased_from_another_lesson_does_not_return(laptop, desktop, remote):
    other = laptop.add(PNPM)
    with laptop.memory.own.writing() as draft:
        draft.apply(
            other["id"], "confirmed", {}, [Evidence(conversation="c", ts=now(), quote=f"pnpm! {SECRET}")]
        )
    sync(laptop, desktop)
    laptop("forget", laptop.add(SECRET)["id"])
    sync(laptop, desktop, laptop)
    assert desktop.texts() == [PNPM]
    assert not desktop.holds("zanzibar")
    assert "zanzibar" not in objects(remote)


def test_a_rule_learned_twice_is_delivered_once_and_forgotten_whole(laptop, desktop, remote):
    first = laptop.add(SECRET)
    desktop.add(SECRET.lower())
    assert sync(laptop, desktop)["joined"] == 1
    assert desktop.texts() == [SECRET]
    assert desktop("show", first["key"])["lesson"]["id"] == first["id"]

    laptop("forget", first["id"])
    sync(laptop, desktop)
    assert laptop.texts("all") == desktop.texts("all") == []
    assert "zanzibar" not in objects(remote)


def test_the_later_of_two_rival_rules_stands(laptop, desktop):
    laptop.add(PNPM)
    desktop.add("Use npm instead of pnpm.")
    sync(desktop, laptop, desktop)
    assert laptop.texts() == desktop.texts() == ["Use npm instead of pnpm."]


def test_a_push_that_another_machine_overtook_is_retried(laptop, desktop, monkeypatch):
    laptop.add(PNPM)
    desktop.add(SECRET)
    push = Clone.push

    def overtaken(clone, tree):
        monkeypatch.setattr(Clone, "push", push)
        sync(desktop)
        return push(clone, tree)

    monkeypatch.setattr(Clone, "push", overtaken)
    synced = sync(laptop)
    assert (synced["received"], synced["sent"]) == (1, 1)
    sync(desktop)
    assert sorted(laptop.texts()) == sorted(desktop.texts()) == [SECRET, PNPM]


def test_unknown_fields_survive_and_a_torn_line_costs_only_itself(laptop, desktop):
    laptop.add(PNPM)
    journal = laptop.memory.project.folder / "lessons.jsonl"
    journal.write_text(journal.read_text().replace('{"v":1,', '{"v":1,"mood":"calm",') + '{"v":1,"id":"to')
    sync(laptop, desktop)
    assert desktop.texts() == [PNPM]
    assert desktop.holds('"mood":"calm"')


def test_a_dry_run_counts_and_writes_nothing(laptop, desktop, remote):
    laptop.add(PNPM)
    desktop.add(SECRET)
    sync(laptop)
    preview = desktop("sync", "--dry-run")
    assert (preview["received"], preview["sent"]) == (1, 1)
    assert not desktop.holds("pnpm")
    assert "zanzibar" not in objects(remote)


@pytest.mark.parametrize(("name", "cause"), [("missing", "Cannot sync"), ("code", "holds something other")])
def test_a_wrong_remote_gives_one_line_and_loses_nothing(laptop, remote, home, name, cause):
    code = make_repository(home / "code")
    references = git(code, "show-ref")
    laptop.add(PNPM)
    done = laptop.run("sync", home / name)
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert cause in done.err
    assert git(code, "show-ref") == references
    assert (sync(laptop)["remote"], laptop.texts()) == (str(remote), [PNPM])


def test_a_remote_that_refuses_the_push_says_why(laptop, remote):
    git(remote, "config", "receive.denyNonFastForwards", "true")
    laptop.add(PNPM)
    done = laptop.run("sync")
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert "non-fast-forward" in done.err


def test_nothing_asks_for_credentials_without_a_terminal(laptop, home, monkeypatch):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    asker = home / "ask"
    asker.write_text(f"#!/bin/sh\ntouch '{home}/asked'\n")
    asker.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(asker))
    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        done = laptop.run("sync", f"http://token123@127.0.0.1:{server.server_port}/lessons.git")
        server.shutdown()
    assert "prompts disabled" in done.err
    assert "token123" not in done.err
    assert not (home / "asked").exists()


def test_an_agent_cannot_sync_unasked(laptop, remote, monkeypatch):
    laptop.add(PNPM)
    monkeypatch.setenv("CLAUDECODE", "1")
    for arguments in ([], [remote]):
        assert "agent's shell" in laptop.run("sync", *arguments).err
    assert "pnpm" not in objects(remote)


def test_syncing_is_opt_in(learnt):
    done = learnt.run("sync")
    assert done.code == 2
    assert "learnt sync REMOTE" in done.err
