"""A child Python that takes requests through its pipes, and ends when its parent does.

`multiprocessing` would import the caller's main script again, hangs inside Slicer, and leaves children behind a killed
parent. Messages are pickled over the process's own pipes, so no scan touches the disk.
"""

import contextlib
import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

_GREETING = b"MuscleCT child process\n"
_START = "import importlib, sys; sys.path[0] = sys.argv[1]; importlib.import_module(sys.argv[2]).serve(*sys.argv[3:])"

Request = tuple[bytes, list[memoryview]]


def start_child(
    module: str, *arguments: str, defaults: Mapping[str, str] | None = None, python: str | None = None
) -> subprocess.Popen[bytes]:
    """Run `module.serve(*arguments)`. `defaults` are for environment variables that are not set."""
    return subprocess.Popen(
        [python or sys.executable, "-c", _START, str(Path(__file__).resolve().parents[1]), module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**(defaults or {}), **os.environ},
        start_new_session=True,  # Ctrl-C is for the parent.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def await_greeting(replies: IO[bytes], log: Callable[[str], None] = logging.warning) -> bool:
    """Whether the child started. Pickled replies follow; what it printed before is logged."""
    for line in replies:
        if line.endswith(_GREETING):
            return True
        log(f"MuscleCT worker: {line.decode(errors='replace').rstrip()}")
    return False


def pack(value: Any) -> Request:
    """Arrays are sent from where they lie, uncopied."""
    buffers: list[pickle.PickleBuffer] = []
    return pickle.dumps(value, 5, buffer_callback=buffers.append), [buffer.raw() for buffer in buffers]


def send(requests: IO[bytes], request: Request) -> None:
    """A dead child raises nothing here: reading its reply finds that out."""
    message, views = request
    with contextlib.suppress(OSError, ValueError):
        requests.writelines([pickle.dumps((message, [view.nbytes for view in views])), *views])
        requests.flush()


def stop_child(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    with contextlib.suppress(OSError):
        if process.stdin:
            process.stdin.close()


class Parent:
    """The child's end of the pipes."""

    def __init__(self) -> None:
        # The pipes move to private descriptors: what libraries print must not get into the replies, and on Windows a
        # pending read of standard input stalls the loading of DLLs.
        requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        self._replies.write(_GREETING)
        self._replies.flush()
        self._inbox: queue.SimpleQueue[tuple[bytes, list[bytearray]]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(requests,), daemon=True).start()

    def receive(self) -> Any:
        message, buffers = self._inbox.get()
        return pickle.loads(message, buffers=buffers)

    def reply(self, value: Any) -> None:
        pickle.dump(value, self._replies, protocol=5)
        self._replies.flush()

    def _listen(self, requests: Any) -> None:
        """Ends the process, even in mid-job, once the parent has cancelled, quit or crashed.

        Killing is not enough: PythonSlicer is a launcher, and the interpreter is its child.
        """
        try:
            while True:
                message, sizes = pickle.load(requests)
                buffers = [bytearray(size) for size in sizes]
                if any(requests.readinto(buffer) < len(buffer) for buffer in buffers):
                    break
                self._inbox.put((message, buffers))
                del buffers
        finally:
            os._exit(0)
