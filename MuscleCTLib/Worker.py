"""Runs one job at a time in a child process that stays warm. It needs no Qt, so scripts use it too."""

import contextlib
import functools
import logging
import pickle
import queue
import subprocess
import threading
from collections.abc import Callable
from typing import IO, Any

from musclect.child_process import await_greeting, pack, send, start_child, stop_child
from musclect.errors import RefusedInput

from . import WorkerMain

Replies = queue.SimpleQueue[tuple[str, Any]]


class JobFailed(RuntimeError):
    """The job ended without a result, and not because of its input. The message is one sentence for the user."""


class Job:
    def __init__(self, worker: "Worker", replies: Replies) -> None:
        self.fraction: float | None = None
        self.status = ""
        self.isLong = False
        self.lent: Any = None  # The array behind a `LentArray` among the arguments.
        self.onStatus: Callable[[str], None] = lambda status: None
        self._worker, self._replies = worker, replies
        self._outcome: tuple[str, Any] | None = None

    @property
    def done(self) -> bool:
        return self._outcome is not None

    def poll(self, waitSeconds: float | None = 0) -> bool:
        """Whether the job has ended. Waiting lets the pipes' threads run, which Slicer's idle event loop does not."""
        with contextlib.suppress(queue.Empty):
            while not self.done:
                kind, value = self._replies.get(timeout=waitSeconds)
                if kind == "progress":
                    self.fraction, self.status = value
                    self.onStatus(self.status)
                    waitSeconds = waitSeconds and 0
                elif kind == "fetch":
                    assert self._worker.process and self._worker.process.stdin
                    send(self._worker.process.stdin, pack(self.lent[value]))
                else:
                    self.lent = None
                    self._outcome = kind, value
                if kind == "died" or (self.done and self.isLong):
                    self._worker.stop()
        return self.done

    def result(self) -> Any:
        """Wait for what the job returns."""
        self.poll(None)
        match self._outcome:
            case "done", value:
                return value
            case "refused", message:
                raise RefusedInput(message)
            case "failed", (summary, trace):
                logging.error(trace)
                raise JobFailed(f"The job failed ({summary}); the error log has the details.")
            case "cancelled", _:
                raise JobFailed("The job was cancelled.")
        raise JobFailed("The background process stopped, perhaps for lack of memory; free some and try again.")

    def cancel(self) -> None:
        if not self.done:
            self._outcome, self.lent = ("cancelled", None), None
            self._worker.stop()


class Worker:
    def __init__(self, preload: tuple[str, ...] = ()) -> None:
        """`preload` names modules that the process imports while it waits for its first job."""
        self.process: subprocess.Popen[bytes] | None = None
        self._preload = preload
        self._job: Job | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None and not self._job.done

    def start(self) -> None:
        if self.busy or (self.process and self.process.poll() is None):
            return
        self.stop()
        self.process = start_child(WorkerMain.__name__, *self._preload)
        self._replies: Replies = queue.SimpleQueue()
        threading.Thread(target=_readReplies, args=(self.process.stdout, self._replies), daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Job:
        """Call `function` in the child, which imports it by name."""
        if self.busy:
            raise RefusedInput("MuscleCT is busy with another job; wait for it or cancel it.")
        request = pack(functools.partial(function, *arguments, **keywords))
        self.start()
        assert self.process
        threading.Thread(target=send, args=(self.process.stdin, request), daemon=True).start()
        self._job = Job(self, self._replies)
        return self._job

    def stop(self) -> None:
        """End the process and its job. The next job starts a new one."""
        process, self.process = self.process, None
        job, self._job = self._job, None
        if job:
            job.cancel()
        if process:
            stop_child(process)


@functools.cache
def sharedWorker() -> Worker:
    """The one that both modules segment with, so that torch is loaded once."""
    return Worker(preload=("musclect.l3.analysis", "musclect.surface.analysis"))


def startLongJob(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Job:
    """Run it in a process of its own, which ends with it, so that the user can go on segmenting."""
    job = Worker().submit(function, *arguments, **keywords)
    job.isLong = True
    return job


def _readReplies(pipe: IO[bytes], replies: Replies) -> None:
    try:
        with pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
            await_greeting(pipe)
            while True:
                replies.put(pickle.load(pipe))
    finally:
        replies.put(("died", None))
