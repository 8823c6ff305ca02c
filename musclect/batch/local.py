"""Measures in child processes, so that a scan that crashes or exhausts memory takes only its process with it.

`multiprocessing` would import the caller's main script again, and its children outlive a killed parent.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import IO, Any

from .measuring import measure
from .task import Settings, Task

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from musclect.batch.local import serve; serve()"
_READY = b"MuscleCT batch\n"


def run_locally(tasks: list[Task], settings: Settings, workers: int) -> Iterator[tuple[Task, bool]]:
    """Yield each task as it ends, and whether its process survived it."""
    children = [_Child(workers) for _ in range(workers)]
    idle: queue.LifoQueue[_Child] = queue.LifoQueue()
    for child in children:
        idle.put(child)

    def run(task: Task) -> tuple[Task, bool]:
        child = idle.get()
        try:
            return task, child.measure(task, settings)
        finally:
            idle.put(child)

    pool = ThreadPoolExecutor(workers)
    try:
        yield from (future.result() for future in as_completed([pool.submit(run, task) for task in tasks]))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.close()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Child:
    def __init__(self, siblings: int) -> None:
        self._threads = {"OMP_NUM_THREADS": str(max(1, usable_cores() // siblings))} if siblings > 1 else {}
        self._process: Any = None
        self._closed = False

    def measure(self, task: Task, settings: Settings) -> bool:
        process = self._process or self._start()
        try:
            pickle.dump((task, settings), process.stdin)
            process.stdin.flush()
            error = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._stop()
            return False
        if error:
            raise error
        return True

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> Any:
        self._process = process = subprocess.Popen(
            [sys.executable, "-c", _SERVE, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._threads | dict(os.environ),
            start_new_session=True,  # Ctrl+C is for the parent
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert process.stdout
        if not any(line.endswith(_READY) for line in process.stdout) or self._closed:
            self._stop()
            raise OSError("The process that measures could not start; check that MuscleCT is installed whole.")
        return process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            for pipe in (process.stdin, process.stdout):
                with contextlib.suppress(OSError):
                    pipe.close()
            process.wait()


def serve() -> None:
    # Private descriptors: what libraries print must not get into the replies, and on Windows a pending read of
    # standard input stalls the loading of DLLs.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    replies.write(_READY)
    inbox: queue.SimpleQueue[tuple[Task, Settings]] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests, inbox), daemon=True).start()
    while True:
        try:
            measure(*inbox.get())
            replies.write(pickle.dumps(None))
        except Exception as error:
            replies.write(pickle.dumps(error))


def _receive(requests: IO[bytes], inbox: queue.SimpleQueue[tuple[Task, Settings]]) -> None:
    """Ends the process, even in mid-scan, once its parent is gone."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)
