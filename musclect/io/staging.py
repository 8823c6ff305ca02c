"""A hidden folder in which outputs are written before they get their names."""

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from musclect.errors import RefusedInput
from musclect.io.locking import try_lock

PREFIX = ".musclect-partial-"
_UNWRITABLE = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG}
_FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextlib.contextmanager
def staging_folder(parent: Path, target: Path) -> Iterator[Path]:
    """An empty folder under `parent`, removed afterwards. One left by a killed process goes with the next run."""
    holder = parent / f"{PREFIX}{uuid.uuid4().hex[:12]}"
    try:
        with refusing_unwritable(target):
            (holder / "files").mkdir(parents=True)
            with (holder / "lock").open("wb", buffering=0) as lock:
                if try_lock(lock):
                    lock.write(b"locked")
                remove_abandoned(parent)
                yield holder / "files"
    finally:
        shutil.rmtree(holder, ignore_errors=True)


@contextlib.contextmanager
def refusing_unwritable(target: Path) -> Iterator[None]:
    try:
        yield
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


def remove_abandoned(parent: Path) -> None:
    for holder in parent.glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError):
            with (holder / "lock").open("r+b") as lock:
                abandoned = try_lock(lock) and lock.read()  # an empty file has yet to be locked by its writer
            if abandoned:
                shutil.rmtree(holder)


def flush_to_disk(path: Path) -> None:
    """A full disk or a lost connection may show only now."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
