"""Measures on a Dask cluster whose workers reach the scans and the results by the same paths as this machine."""

from collections.abc import Iterator

from musclect.errors import RefusedInput

from .measuring import measure
from .task import Settings, Task


def run_on_cluster(tasks: list[Task], settings: Settings, scheduler: str) -> Iterator[tuple[Task, bool]]:
    """Yield each task as it ends, and whether a worker survived it. Dask gives a dead worker's tasks to others."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise RefusedInput("--scheduler needs Dask; install it with pip install distributed.") from error
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RefusedInput(f"No Dask scheduler answers at {scheduler}; check the address, and start it.") from error
    with client:
        futures = {client.submit(measure, task, settings, pure=False): task for task in tasks}
        for future in as_completed(list(futures), loop=client.loop):
            try:
                future.result()
                survived = True
            except KilledWorker:
                survived = False
            yield futures.pop(future), survived
            future.release()  # else Dask would run it again when the worker that did it dies
