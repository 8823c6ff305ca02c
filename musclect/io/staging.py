"""A hidden folder in which outputs are written before they get their names.

Its writer holds a lock in it. So a hidden folder whose lock is free was left by a killed process, and can go.
"""

import contextlib
import errno
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from musclect.errors import RefusedInput, is_disk_full
from musclect.io.locking import Lock, locked
from musclect.io.retrying import retried

# Names are short, since Windows limits a path to 260 characters.
PREFIX = ".musclect-"
STAGED = "new"
JOURNAL = "journal"  # present while the staged files replace earlier ones
_LOCK = "lock"
_HIDDEN_NAME = re.compile(re.escape(PREFIX) + "([0-9a-f]{4}|partial-[0-9a-f]{12})")  # the second until 0.2.0
_ABANDONED_SECONDS = 24 * 3600  # on a drive without locks
_LONGEST_WINDOWS_FOLDER = 247
_UNWRITABLE = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG}


@contextlib.contextmanager
def staging_folder(parent: Path, target: Path) -> Iterator[Path]:
    """Yield an empty, hidden folder, and remove it afterwards.

    Args:
        parent: Where it is made. Those that killed processes left there are removed.
        target: The file or folder that it is for, which an error names.
    """
    with refusing_unwritable(target), contextlib.ExitStack() as held:
        parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(parent)
        staging = None
        while staging is None:
            staging = _claim(parent / f"{PREFIX}{secrets.token_hex(2)}", held)
        yield staging


@contextlib.contextmanager
def refusing_unwritable(target: Path) -> Iterator[None]:
    """Turn a full disk or a denied write in the block into a refusal that names `target`."""
    try:
        yield
    except RefusedInput:
        raise
    except Exception as error:
        if is_disk_full(error):
            message = f"There is no room to write {target}; free some space or choose another disk."
            raise RefusedInput(message) from error
        if _is_too_long_for_windows(error):
            message = f"{target} cannot be written, since its path is too long for Windows; choose a shorter one."
            raise RefusedInput(message) from error
        if isinstance(error, PermissionError) or (isinstance(error, OSError) and error.errno in _UNWRITABLE):
            cause = error.strerror or "access is denied"
            message = f"{target} cannot be written ({cause}); close it in other programs or choose another place."
            raise RefusedInput(message) from error
        raise


def hidden_folders(parent: Path) -> list[Path]:
    """The hidden folders in `parent`, of living and of killed writers."""
    try:
        names = os.listdir(parent)  # noqa: PTH208 (a cohort has thousands of names, and a Path for each is slow)
    except OSError:
        return []
    return [parent / name for name in names if _HIDDEN_NAME.fullmatch(name)]


def is_mid_exchange(hidden: Path) -> bool:
    """Whether the hidden folder may hold the only copy of a result, and so must not be removed."""
    return any(os.path.lexists(hidden / name) for name in (JOURNAL, "earlier"))  # the second until 0.2.0


def remove_abandoned(parent: Path) -> None:
    """Remove the hidden folders that killed processes left in `parent`."""
    for hidden in hidden_folders(parent):
        with contextlib.suppress(OSError):
            is_old = time.time() - hidden.stat().st_mtime > _ABANDONED_SECONDS
            with locked(hidden / _LOCK, wait=False) as lock:
                if lock is Lock.TAKEN or (lock is Lock.UNSUPPORTED and not is_old):
                    continue
                _remove(hidden)
            hidden.rmdir()  # Windows could not while the lock was open.


def flush_to_disk(path: Path) -> None:
    """Write the file `path` through to its disk. A full disk or a lost connection may show only now."""
    with retried(lambda: path.open("r+b")) as file:
        os.fsync(file.fileno())


def _claim(hidden: Path, held: contextlib.ExitStack) -> Path | None:
    """None if the name is in use, or if another process took the folder for abandoned before it was locked."""
    try:
        hidden.mkdir()
    except FileExistsError:
        return None
    with contextlib.ExitStack() as claim:
        claim.callback(_remove, hidden)
        try:
            lock = claim.enter_context(locked(hidden / _LOCK, wait=False))
            (hidden / STAGED).mkdir()
        # The lock makes sure of its folder, and `mkdir` says "exists" of one that is removed during that call.
        except (FileNotFoundError, FileExistsError) as error:
            if _is_too_long_for_windows(error):
                raise
            return None
        if lock is Lock.UNSUPPORTED or (lock is Lock.OURS and (hidden / _LOCK).exists()):
            held.push(claim.pop_all())
            return hidden / STAGED
    return None


def _is_too_long_for_windows(error: Exception) -> bool:
    """Windows reports such a path as not found, or as invalid."""
    if sys.platform != "win32" or not isinstance(error, OSError) or error.errno not in (errno.ENOENT, errno.EINVAL):
        return False
    return any(len(str(path)) > _LONGEST_WINDOWS_FOLDER for path in (error.filename, error.filename2))


def _remove(hidden: Path) -> None:
    if not is_mid_exchange(hidden):
        shutil.rmtree(hidden, ignore_errors=True)
