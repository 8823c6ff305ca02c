"""Keeps apart the programs that write to one cohort's folder."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from musclect.errors import RefusedInput
from musclect.io.locking import try_lock
from musclect.io.staging import refusing_unwritable


@contextlib.contextmanager
def sole_batch(out: Path, remedy: str) -> Iterator[None]:
    """Held for a whole run, so others are refused."""
    with _open(out / ".batch.lock") as file:
        if try_lock(file) is False:
            raise RefusedInput(f"A batch is running in {out}; {remedy}.")
        yield


@contextlib.contextmanager
def sole_writer(out: Path) -> Iterator[None]:
    """Held while the index, the tables or a correction is written, so others wait."""
    with _open(out / ".writing.lock") as file:
        while try_lock(file) is False:
            time.sleep(0.05)
        yield


def _open(path: Path) -> IO[bytes]:
    """The file is never removed, or two programs could each lock a file of its name."""
    with refusing_unwritable(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("ab")
