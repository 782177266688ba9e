"""The same work on a Dask cluster whose workers share this machine's file system."""

import multiprocessing
import threading
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from breathbench.core.errors import InputError
from breathbench.execution.workers import Worker, as_finished

T = TypeVar("T")
Item = TypeVar("Item")

_AHEAD = 4096
# On a Dask worker: (run, thread) -> the process that runs plugin code for that thread.
_WORKERS: dict[tuple[str, int], Worker] = {}


def map_on_cluster(
    address: str, work: Callable[[Worker, Item], T], items: list[Item]
) -> Iterator[tuple[Item, T]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it: pip install "dask[distributed]"'
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from error
    run = uuid.uuid4().hex
    with client:
        try:
            executor = client.get_executor(pure=False)
            yield from as_finished(executor, partial(_work, run, work), items, _AHEAD)
        finally:
            client.run(_close, run, on_error="ignore")


def _work(run: str, work: Callable[[Worker, Item], T], item: Item) -> T:
    # Dask's workers are daemons, which may have no children. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    return work(_WORKERS.setdefault((run, threading.get_ident()), Worker()), item)


def _close(run: str) -> None:
    for key in [key for key in _WORKERS if key[0] == run]:
        _WORKERS.pop(key).close()
