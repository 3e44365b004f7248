"""Real processes that die, and real file systems that refuse. Forking spares each process its start."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import traceback
from itertools import count
from pathlib import Path

import pytest

_NEW_USER_AND_MOUNT_NAMESPACES = 0x10000000 | 0x00020000
_CHANGES = {"open", "write", "flush", "fsync", "close", "replace", "rename", "unlink", "mkdir", "chmod"}
_CHANGES |= {"execute", "executemany", "executescript", "__exit__"}
_KEEPERS = tuple(
    f"{os.sep}learnt{os.sep}{name}"
    for name in (f"base{os.sep}files.py", f"store{os.sep}lines.py", f"lessons{os.sep}index.py")
)


def start(work):
    """Run `work` in a process of its own, and return that one's id."""
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)


def finish(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _watch_steps(on_step):
    """A step is a call of a file or of SQLite by the modules that do all the writing."""

    def watch(frame, event, called):
        is_change = event in ("c_call", "c_return") and called.__name__ in _CHANGES
        if is_change and frame.f_code.co_filename.endswith(_KEEPERS):
            on_step(called.__name__)

    sys.setprofile(watch)


def steps_of(work, scratch):
    """Run `work` to its end, and return the names of its steps."""

    def counted():
        names = []
        _watch_steps(names.append)
        work()
        scratch.write_text(" ".join(names))

    assert finish(start(counted)) == 0
    return scratch.read_text().split()


def kill_at(step, work):
    """SIGKILL by count and not by time, so that every machine tests the same points."""

    def doomed():
        steps = count()
        _watch_steps(lambda _: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL))
        work()

    assert finish(start(doomed)) == -signal.SIGKILL


def restore(copy, folder):
    shutil.rmtree(folder)
    shutil.copytree(copy, folder, symlinks=True)


def with_own_mounts(work):
    """Run `work` where it may mount, and where no other process sees what it mounts."""

    if (
        not shutil.which("unshare")
        or subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode
    ):
        pytest.skip("this machine has no user namespaces")

    def apart():
        user, group = os.getuid(), os.getgid()
        libc = ctypes.CDLL(None, use_errno=True)
        assert libc.unshare(_NEW_USER_AND_MOUNT_NAMESPACES) == 0, os.strerror(ctypes.get_errno())
        for name, text in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
            Path("/proc/self", name).write_text(text)
        work()

    assert finish(start(apart)) == 0, "see the captured stderr"


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)
