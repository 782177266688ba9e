"""The same work on a Dask cluster whose workers share this machine's file system."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import partial
from typing import Any, TypeVar

from breathbench.core.errors import InputError, is_full_disk
from breathbench.core.messages import note, progress
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import Pool, as_finished
from breathbench.plugins.worker import Worker

T = TypeVar("T")
Item = TypeVar("Item")

_AHEAD = 4096
# On a Dask worker: the id of a run's client -> the processes that run its plugin code.
_POOLS: dict[str, Pool] = {}


def share_out(
    pool: Pool, work: Callable[[Worker, Item], T], items: list[Item], description: str
) -> Iterable[tuple[Item, T]]:
    """Each item with `work(worker, item)` as they finish, on the cluster if there is one."""
    remote = items and pool.options["scheduler"]
    finished = _on_cluster(pool.options, work, items) if remote else pool.map(work, items)
    return progress(finished, description, len(items))


def _on_cluster(
    options: ExecutionOptions, work: Callable[[Worker, Item], T], items: list[Item]
) -> Iterator[tuple[Item, T]]:
    address = options["scheduler"]
    try:
        from distributed import Client, KilledWorker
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
    had_workers = True

    def note_if_no_workers() -> None:
        nonlocal had_workers
        has_workers = bool(client.nthreads())
        if had_workers and not has_workers:  # waiting is right: a batch queue may yet start one
            note(f"The Dask scheduler at {address} has no workers. Start one, or press Ctrl-C.")
        had_workers = has_workers

    with client:
        task, executor = partial(_run, client.id, options, work), client.get_executor(pure=False)
        try:
            yield from as_finished(executor, task, items, _AHEAD, note_if_no_workers)
        except (CancelledError, KilledWorker, OSError) as error:
            if is_full_disk(error):
                raise
            reason = str(error) or "its scheduler is gone"
            raise InputError(f"The Dask cluster at {address} failed: {reason}") from error


def _run(run: str, options: ExecutionOptions, work: Callable[[Worker, Item], T], item: Item) -> T:
    from distributed import get_client

    client, new = get_client(), Pool(Worker(options["timeout"]), options)
    if (pool := _POOLS.setdefault(run, new)) is new:
        threading.Thread(target=_close_after, args=(run, client), daemon=True).start()
    return pool.run(work, item)


def _close_after(run: str, client: Any) -> None:
    """Stop a run's processes once it has left the scheduler, as it does even when it is killed."""
    with closing(_POOLS[run]) as pool, closing(pool.first), suppress(Exception):
        while client.run_on_scheduler(lambda dask_scheduler: run in dask_scheduler.clients):
            time.sleep(0.5)
    del _POOLS[run]
