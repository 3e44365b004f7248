"""Where an agent runs: a temporary home, a bare environment, and only the scripted model to talk to."""

import json
import os
import shutil
import signal
import subprocess
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.rig import network
from tests.rig.model import PROJECT_ROOT, ScriptedModel

PATIENCE = 60  # seconds; only a failing test waits this long


def agent_program(name):
    """The pinned CLI, never the one that the developer works with."""
    program = PROJECT_ROOT / ".tools" / name / "node_modules" / ".bin" / name
    if not program.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not in .tools/; .ci/install-agents puts it there")
    return program


def wait_for(condition, describe):
    """The first true value of `condition()`. `describe()` explains a failure."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.1)
    return value


class Sandbox:
    def __init__(self, home):
        self.home = home
        self.model = ScriptedModel(home.parent / "model", network.isolating())
        (home.parent / "tmp").mkdir()
        tools = [Path(found).parent for name in ("git", "node") if (found := shutil.which(name))]
        self.environment = {
            "HOME": str(home),
            "LEARNT_HOME": str(home / "store"),
            "TMPDIR": str(home.parent / "tmp"),
            "PATH": os.pathsep.join(map(str, [sysconfig.get_path("scripts"), *tools, "/usr/bin", "/bin"])),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
        }
        if not network.isolating():
            # The next best thing: a proxy that refuses everything.
            proxy = self.model.url
            self.environment |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1"}

    @contextmanager
    def started(self, command, cwd, environment=None, **streams):
        """A running command. If it is still running when the block ends, its process group is killed."""
        with subprocess.Popen(
            [*network.joining(self.model.pid), *command],
            cwd=cwd,
            env=self.environment | (environment or {}),
            start_new_session=True,
            **streams,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    def run(self, command, cwd, stdin="", environment=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.started(command, cwd, environment, encoding="utf-8", **pipes) as process:
            output, errors = process.communicate(stdin, timeout=PATIENCE)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def learnt(self, cwd, *arguments):
        done = self.run(["learnt", *arguments, "--json"], cwd)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def put_on_path(self, *agents):
        """So that learnt finds them by itself."""
        folders = [str(agent_program(name).parent) for name in agents]
        self.environment["PATH"] = os.pathsep.join([*folders, self.environment["PATH"]])

    def recording_programs(self, *names):
        """Put programs on the PATH that only note how they were called; returns a reader of the notes."""
        folder = self.home.parent / "bin"
        notes = folder / "ran"
        folder.mkdir()
        notes.touch()
        for name in names:
            (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> "{notes}"\n')
            (folder / name).chmod(0o755)
        self.environment["PATH"] = f"{folder}{os.pathsep}{self.environment['PATH']}"
        return lambda: notes.read_text().splitlines()

    def close(self):
        self.model.close()
