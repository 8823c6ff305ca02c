"""The child process: runs the functions that Slicer sends, until Slicer closes the pipe.

Requests and replies are pickled over the process's own pipes, as `multiprocessing` does, so no scan touches the disk.
"""

import contextlib
import importlib
import os
import pickle
import queue
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO

GREETING = b"MuscleCT worker\n"

_replies: BinaryIO
_inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()


class LentArray:
    """Stands for an array that stays in Slicer. Each part is fetched when the job reads it."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, where: Any) -> Any:
        _send("fetch", where)
        message, buffers = _inbox.get()
        return pickle.loads(message, buffers=buffers)


def reportProgress(fraction: float, status: str = "") -> None:
    """Pass this to a job as its progress callback."""
    _send("progress", (fraction, status))


def serve(preload: list[str]) -> None:
    global _replies
    # The pipes move to private descriptors: what libraries print must not get into the replies, and on Windows a
    # pending read of standard input stalls the loading of DLLs.
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    _replies.write(GREETING)
    _replies.flush()
    threading.Thread(target=_receive, args=(requests,), daemon=True).start()
    for name in preload:
        with contextlib.suppress(Exception):  # The job that needs the module will report it.
            importlib.import_module(name)
    while True:
        _run(*_inbox.get())


def _receive(requests: BinaryIO) -> None:
    """Ends the process, even in mid-job, once Slicer has cancelled, quit or crashed.

    Killing is not enough: PythonSlicer is a launcher, and the interpreter is its child.
    """
    try:
        while True:
            call, sizes = pickle.load(requests)
            buffers = [bytearray(size) for size in sizes]
            if any(requests.readinto(buffer) < len(buffer) for buffer in buffers):  # type: ignore[attr-defined]
                break
            _inbox.put((call, buffers))
            del buffers
    finally:
        os._exit(0)


def _run(call: bytes, buffers: list[bytearray]) -> None:
    from musclect.errors import RefusedInput

    try:
        _send("done", pickle.loads(call, buffers=buffers)())
    except (RefusedInput, OSError) as refusal:
        _send("refused", str(refusal))
    except Exception as error:
        _send("failed", (f"{type(error).__name__}: {error}".splitlines()[0], traceback.format_exc()))


def _send(kind: str, value: Any) -> None:
    pickle.dump((kind, value), _replies, protocol=5)
    _replies.flush()


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    importlib.import_module("MuscleCTLib.WorkerMain").serve(sys.argv[1:])
