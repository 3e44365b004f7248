"""Makes a new worktree ready to build and test in."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from learnt.base import git
from learnt.base.errors import LearntError
from learnt.base.settings import Settings
from learnt.base.supervision import in_shell, supervise
from learnt.safety.excerpt import sanitise
from learnt.workshop import installing, litter
from learnt.workshop.worktrees import git_folder

_MARKER = "learnt-set-up"
_LAST_LINES = 3
_LONGEST_REASON = 400


def prepare(
    source: Path, worktree: Path, settings: Settings, on_progress: Callable[[str], None] = lambda words: None
) -> list[str]:
    """Returns warnings. A worktree that is set up already is left alone."""
    source, worktree = source.resolve(), worktree.resolve()
    marker = git_folder(worktree) / _MARKER
    if marker.exists():
        return []
    warnings = [each for pattern in settings.setup.copy for each in _copy(source, worktree, pattern)]
    configured = settings.setup.command.strip()
    if commands := [configured] if configured else installing.detected(worktree):
        with litter.taken_back(worktree):
            for command in commands:
                on_progress(f"set-up: {command}")
                if not (reason := _failure(worktree, command, settings.health.timeout)):
                    continue
                if configured:
                    raise LearntError(
                        f"The set-up `{command}` failed: {reason}", "Fix it, or change `setup.command`."
                    )
                warnings.append(f"The set-up `{command}` failed: {reason}. `setup.command` can name another.")
    marker.touch()
    return warnings


def _copy(source: Path, worktree: Path, pattern: str) -> Iterator[str]:
    if Path(pattern).is_absolute() or ".." in Path(pattern).parts or not Path(pattern).parts:
        yield f"setup.copy: {pattern!r} names nothing inside the checkout."
        return
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--")
    glob = f":(glob){Path(pattern).as_posix()}"
    names = os.fsdecode(git.output(source, *listing, glob, f"{glob}/**")).split("\0")[:-1]
    if not names:
        yield f"setup.copy: {pattern!r} matches no file that git ignores."
    asked = os.fsencode("\0".join(f"./{name}" for name in names))
    try:
        ignored = os.fsdecode(git.output(worktree, "check-ignore", "-z", "--stdin", given=asked)).split("\0")
    except LearntError:  # git's way to say that none is
        ignored = []
    known = {name.removeprefix("./") for name in ignored}
    for name in names:
        origin, copy = source / name, worktree / name
        if not (origin.is_file() and origin.resolve().is_relative_to(source)):
            yield f"setup.copy: {name} was not copied, since it is no file inside the checkout."
        elif name not in known or not copy.resolve().is_relative_to(worktree):
            yield f"setup.copy: {name} was not copied, since git would not ignore it in the worktree."
        elif not os.path.lexists(copy):
            draft = git_folder(worktree) / f"{_MARKER}.copy"  # so that a kill leaves no half file
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(shutil.copy2(origin, draft), copy)
            except OSError as error:
                yield f"setup.copy: {name} was not copied: {error.strerror}."


def _failure(worktree: Path, command: str, seconds: float) -> str:
    """Why the command failed; empty if it worked."""
    last: deque[str] = deque(maxlen=_LAST_LINES)

    def keep(line: bytes) -> None:
        if line.strip():
            last.append(line.decode(errors="replace").strip())

    try:
        code = supervise(
            in_shell(command),
            cwd=worktree,
            environment=installing.environment(worktree),
            stdin=b"",
            seconds=seconds,
            on_line=keep,
            on_error_line=keep,
        ).code
    except TimeoutError:
        return f"no end after {seconds:g} s (`health.timeout`)"
    said = sanitise(" ".join(last), _LONGEST_REASON)
    return f"exit code {code}{f' ({said})' if said else ''}" if code else ""
