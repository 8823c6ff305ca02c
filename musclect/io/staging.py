"""A hidden folder in which outputs are written before they get their names."""

import contextlib
import errno
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

from musclect.errors import RefusedInput

PREFIX = ".musclect-partial-"
_UNWRITABLE = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG}
_FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextlib.contextmanager
def staging_folder(parent: Path, target: Path) -> Iterator[Path]:
    """An empty folder under `parent`, removed afterwards. One left by a killed process goes with the next run."""
    holder = parent / f"{PREFIX}{uuid.uuid4().hex[:12]}"
    try:
        (holder / "files").mkdir(parents=True)
        with (holder / "lock").open("wb") as lock:
            with contextlib.suppress(OSError):  # some network drives have no locks
                _lock(lock.fileno())
                lock.write(b"locked")
                lock.flush()
            remove_abandoned(parent)
            yield holder / "files"
    except OSError as error:
        if error.errno in _FULL:
            raise RefusedInput(
                f"There is no room to write {target}; free some space or choose another disk."
            ) from error
        if error.errno in _UNWRITABLE:
            raise RefusedInput(
                f"{target} cannot be written ({error.strerror}); close it in other programs or choose another place."
            ) from error
        raise
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def remove_abandoned(parent: Path) -> None:
    for holder in parent.glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError):  # its writer is alive and holds the lock
            with (holder / "lock").open("r+b") as lock:
                _lock(lock.fileno())
                was_locked = bool(lock.read())
            if was_locked:
                shutil.rmtree(holder)


def flush_to_disk(path: Path) -> None:
    """A full disk or a lost connection may show only now."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
