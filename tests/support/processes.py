"""Finds the processes that a test has caused, however they were detached. It needs Linux's /proc."""

import os
from contextlib import suppress
from pathlib import Path


def at_home():
    """The ids of those that were started with this HOME."""
    mark, found = b"HOME=" + os.fsencode(os.environ["HOME"]), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
    return found
