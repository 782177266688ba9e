"""Sharing out work among workers: on this machine, or on a Dask cluster that sees its files."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent import futures
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from breathbench.core.errors import InputError, is_full_disk, refuse_misspelt
from breathbench.core.messages import note, progress
from breathbench.execution.options import ExecutionOptions, execution_options
from breathbench.plugins.worker import Worker, shared_worker

T = TypeVar("T")
Item = TypeVar("Item")
Work: TypeAlias = Callable[[Worker, Item], T]

# Tasks in flight on a cluster.
_AHEAD = 4096
# On a Dask worker: a run's client and a thread -> the process that runs their plugin code.
_ON_DASK: dict[tuple[str, int], Worker] = {}


class Pool:
    """`first`, and up to `jobs` workers in all, each started only when the others are busy."""

    def __init__(self, first: Worker, options: ExecutionOptions) -> None:
        self.first, self.options, self._workers = first, options, [first]

    def map(
        self, work: Work[Item, T], items: list[Item], description: str, cluster: bool = False
    ) -> Iterable[tuple[Item, T]]:
        """Each item with `work(worker, item)`, as they finish. `cluster` lets it run on one."""
        run = self._on_cluster if cluster and items and self.options["scheduler"] else self._here
        return progress(run(work, items), description, len(items))

    def close(self) -> None:
        """Stop the workers that the pool added. `first` is its owner's to stop."""
        for worker in self._workers[1:]:
            worker.close()

    def _here(self, work: Work[Item, T], items: list[Item]) -> Iterator[tuple[Item, T]]:
        jobs = min(self.options["jobs"] or _cores(), len(items)) if len(items) > 1 else 1
        self._workers += [Worker(self.first.timeout) for _ in range(len(self._workers), jobs)]
        idle = self._workers[::-1]

        def run(item: Item) -> T:
            worker = idle.pop()
            try:
                return work(worker, item)
            finally:
                idle.append(worker)

        threads = futures.ThreadPoolExecutor(jobs)
        try:
            yield from _as_finished(threads, run, items, 2 * jobs)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _on_cluster(self, work: Work[Item, T], items: list[Item]) -> Iterator[tuple[Item, T]]:
        address = self.options["scheduler"]
        try:
            from distributed import Client, KilledWorker

            client = Client(address, timeout=10, set_as_default=False)
        except ImportError:
            raise InputError(
                '--scheduler needs Dask. Install it: pip install "dask[distributed]"'
            ) from None
        except (OSError, ValueError) as error:
            fix = "Start one with `dask scheduler`."
            raise InputError(f"No Dask scheduler answers at {address} ({error}). {fix}") from error
        had_workers = True

        def note_if_no_workers() -> None:
            nonlocal had_workers
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:  # it waits, since a batch queue may yet start one
                note(f"The Dask scheduler at {address} has no workers. Start one, or press Ctrl-C.")
            had_workers = has_workers

        with client:
            task = partial(_run_on_dask, client.id, self.options["timeout"], work)
            executor = client.get_executor(pure=False)
            try:
                yield from _as_finished(executor, task, items, _AHEAD, note_if_no_workers)
            except (futures.CancelledError, KilledWorker, OSError) as error:
                if is_full_disk(error):
                    raise
                reason = str(error) or "its scheduler is gone"
                raise InputError(f"The Dask cluster at {address} failed: {reason}") from error


@contextmanager
def open_pool(keywords: Mapping[str, Any], known: Any = ExecutionOptions) -> Iterator[Pool]:
    """The workers for a function's `**keywords`, which the TypedDict `known` describes."""
    refuse_misspelt(keywords, known)
    options = execution_options(keywords)
    with shared_worker(options["timeout"]) as worker, closing(Pool(worker, options)) as pool:
        yield pool


def _as_finished(
    executor: futures.Executor,
    work: Callable[[Item], T],
    items: Iterable[Item],
    ahead: int,
    when_idle: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Item, T]]:
    """Keep `ahead` items in flight, so that memory does not grow with their number."""
    waiting, running = iter(items), dict[futures.Future[T], Item]()
    while True:
        running |= {executor.submit(work, i): i for i in islice(waiting, ahead - len(running))}
        if not running:
            return
        if not (done := futures.wait(running, 1, futures.FIRST_COMPLETED).done):
            when_idle()
        for future in done:
            yield running.pop(future), future.result()


def _cores() -> int:
    import loky  # it allows for a container's limits, as os.cpu_count does not

    return int(loky.cpu_count())


def _run_on_dask(run: str, timeout: float | None, work: Work[Item, T], item: Item) -> T:
    from distributed import get_client

    client, key = get_client(), (run, threading.get_ident())

    def close_after_the_run() -> None:
        # A run leaves the scheduler even when it is killed.
        with suppress(Exception):
            while client.run_on_scheduler(lambda dask_scheduler: run in dask_scheduler.clients):
                time.sleep(0.5)
        _ON_DASK.pop(key).close()

    if not (worker := _ON_DASK.get(key)):
        worker = _ON_DASK[key] = Worker(timeout)
        threading.Thread(target=close_after_the_run, daemon=True).start()
    return work(worker, item)
