"""Locks that the system releases when their process ends. Slicer bundles no library for them."""

import sys
from typing import IO


def try_lock(file: IO[bytes]) -> bool | None:
    """True if the file is ours until it is closed, False if another holds it, and None on a drive without locks."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        return None
    return True
