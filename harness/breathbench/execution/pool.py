"""Sharing out work among the workers on this machine."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, TypeVar

from breathbench.core.errors import refuse_misspelt
from breathbench.execution.options import ExecutionOptions, execution_options
from breathbench.plugins.worker import Worker, shared_worker

T = TypeVar("T")
Item = TypeVar("Item")


class Pool:
    """`first`, and up to `jobs` workers in all, each started only when the others are busy."""

    def __init__(self, first: Worker, options: ExecutionOptions) -> None:
        self.first, self.options = first, options
        self._idle, self._all, self._closed = [first], [first], False

    def map(self, work: Callable[[Worker, Item], T], items: list[Item]) -> Iterator[tuple[Item, T]]:
        """Each item with `work(worker, item)`, as they finish."""
        jobs = self.options["jobs"] or (_cores() if len(items) > 1 else 1)
        threads = ThreadPoolExecutor(jobs)
        try:
            yield from as_finished(threads, lambda item: self.run(work, item), items, 2 * jobs)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def run(self, work: Callable[[Worker, Item], T], item: Item) -> T:
        """`work` with a worker that no other thread is using."""
        try:
            worker = self._idle.pop()
        except IndexError:
            self._all.append(worker := Worker(self.first.timeout))
        if self._closed:  # while this thread was on its way here
            worker.close()
        try:
            return work(worker, item)
        finally:
            self._idle.append(worker)

    def close(self) -> None:
        """Stop the workers that the pool added. `first` is its owner's to stop."""
        self._closed = True
        for worker in self._all[1:]:
            worker.close()


@contextmanager
def open_pool(keywords: Mapping[str, Any], known: Any = ExecutionOptions) -> Iterator[Pool]:
    """The workers for a function's `**keywords`, which the TypedDict `known` describes."""
    refuse_misspelt(keywords, known)
    options = execution_options(keywords)
    with shared_worker(options["timeout"]) as worker, closing(Pool(worker, options)) as pool:
        yield pool


def as_finished(
    executor: Executor,
    work: Callable[[Item], T],
    items: Iterable[Item],
    ahead: int,
    when_idle: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Item, T]]:
    """Keep `ahead` items in flight, so that memory does not grow with their number."""
    waiting, running = iter(items), dict[Future[T], Item]()
    while True:
        running |= {executor.submit(work, i): i for i in islice(waiting, ahead - len(running))}
        if not running:
            return
        if not (done := wait(running, 1, FIRST_COMPLETED).done):
            when_idle()
        for future in done:
            yield running.pop(future), future.result()


def _cores() -> int:
    import loky  # it allows for a container's limits, as os.cpu_count does not

    return int(loky.cpu_count())
