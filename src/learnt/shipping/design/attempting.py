"""An edit that is taken back unless it is kept, whatever ends it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from learnt.base.errors import LearntError
from learnt.review.backup import Backup
from learnt.shipping.design.report import Round


@contextmanager
def attempt(root: Path, current: Round, discarded: Path) -> Iterator[Backup]:
    """What is taken back goes to `discarded`, since the user may have saved a file meanwhile."""
    folder = Path(mkdtemp(prefix="learnt-design-"))
    try:
        backup = Backup(root, folder)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise LearntError(f"The files could not be backed up ({error})", "Check TMPDIR.") from error
        raise
    try:
        yield backup
    finally:
        if not current.kept:
            _take_back(root, backup, folder, discarded)
        shutil.rmtree(folder, ignore_errors=True)


def is_off_limits(name: str) -> bool:
    return name.lower().startswith(".learnt/") or _holds_secrets(name)


def _holds_secrets(name: str) -> bool:
    return Path(name).name.startswith(".env")


def _take_back(root: Path, backup: Backup, folder: Path, discarded: Path) -> None:
    try:
        backup.restore_index()
        changed = backup.changed()
        for name in changed:
            if not _holds_secrets(name):
                with suppress(OSError):  # such as a file that was deleted
                    (discarded / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(root / name, discarded / name, follow_symlinks=False)
        backup.restore(changed)
    except KeyboardInterrupt:
        _take_back(root, backup, folder, discarded)
        raise
    except OSError as error:
        raise LearntError(
            f"A round could not be taken back: {error}", f"Your files are in {folder}."
        ) from error
