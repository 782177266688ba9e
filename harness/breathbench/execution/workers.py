"""Worker processes. Plugin code runs in them, so that a hang or a crash costs only one call."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from types import TracebackType
from typing import Any, Self, TypeVar

from tqdm import tqdm

from breathbench.core.errors import InputError

T = TypeVar("T")
Item = TypeVar("Item")

# One thread in each worker: the cores are not oversubscribed, and no sum depends on their number.
_ENVIRONMENT = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
} | {
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # or loky would take a loaded model for a leak
    "PYTHONSAFEPATH": "1",  # a `random.py` in the working folder must not hide Python's
}


class WorkerError(Exception):
    """The call did not come back."""


class Worker:
    """One process, started on first use and again after it dies."""

    def __init__(self) -> None:
        self._executor: Any = None
        self._closed = False
        self._lock = threading.Lock()
        # The segmenters that this process has loaded, and why others would not load.
        self.loaded: set[str] = set()
        self.unloadable: dict[str, str] = {}

    def call(self, function: Callable[..., T], *arguments: Any, timeout: float | None = None) -> T:
        with self._lock:
            if self._closed:
                raise WorkerError("was stopped")
            future: Future[T] = self._started().submit(function, *arguments)
        if not wait([future], timeout).done:
            self._kill()
            raise WorkerError(f"gave no answer within {timeout:g} s")
        try:
            return future.result()
        except BrokenProcessPool:
            self._kill()
            raise WorkerError("ended its process (a crash, an exit or too little memory)") from None

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _started(self) -> Any:
        if self._executor is None:
            import loky

            self._executor = loky.ProcessPoolExecutor(
                1, initializer=_prepare_process, initargs=(os.getpid(),), env=_ENVIRONMENT
            )
            self._executor.submit(int).result()  # start-up is not the plugin's time
        return self._executor

    def _kill(self) -> None:
        with self._lock:
            if self._executor is not None:
                self._executor.shutdown(kill_workers=True)
            self._executor = None
            self.loaded.clear()


class Workers:
    """Up to `jobs` workers on this machine, or one for each thread of a Dask cluster."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"The number of jobs must be at least 1, not {jobs}.")
        self._jobs, self._scheduler = jobs, scheduler
        self._idle = [Worker()]
        self._all = list(self._idle)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        for worker in self._all:
            worker.close()

    def call(self, function: Callable[..., T], *arguments: Any, timeout: float | None = None) -> T:
        """One call on this machine."""
        return self._with_worker(lambda w, _: w.call(function, *arguments, timeout=timeout), None)

    def map(
        self, work: Callable[[Worker, Item], T], items: list[Item], *, local: bool = False
    ) -> Iterator[tuple[Item, T]]:
        """Each item with `work(worker, item)`, as they finish."""
        if not items:
            return
        if self._scheduler and not local:
            from breathbench.execution.cluster import map_on_cluster

            yield from map_on_cluster(self._scheduler, work, items)
            return
        import loky

        jobs = self._jobs or loky.cpu_count()
        threads = ThreadPoolExecutor(jobs)
        try:
            yield from as_finished(
                threads, lambda item: self._with_worker(work, item), items, 2 * jobs
            )
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _with_worker(self, work: Callable[[Worker, Item], T], item: Item) -> T:
        try:
            worker = self._idle.pop()
        except IndexError:
            self._all.append(worker := Worker())
        try:
            return work(worker, item)
        finally:
            self._idle.append(worker)


def as_finished(
    executor: Executor, work: Callable[[Item], T], items: Iterable[Item], ahead: int
) -> Iterator[tuple[Item, T]]:
    """Keep `ahead` items in flight, so that memory does not grow with their number."""
    waiting, running = iter(items), dict[Future[T], Item]()
    while True:
        running |= {executor.submit(work, i): i for i in islice(waiting, ahead - len(running))}
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()


def _prepare_process(parent: int) -> None:
    os.dup2(2, 1)  # what a plugin prints must not mix with the results
    del os.environ["PYTHONSAFEPATH"]  # scripts that a plugin starts behave as usual
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A run that is killed leaves no worker behind."""
    import psutil

    while psutil.pid_exists(parent) and (os.name == "nt" or os.getppid() == parent):
        time.sleep(1)
    for child in psutil.Process().children(recursive=True):
        child.kill()
    os._exit(1)
