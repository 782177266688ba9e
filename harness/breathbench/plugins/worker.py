"""A process that runs plugin code, so that a hang or a crash costs only one call.

Commands start one before they import anything slow, so this module's imports must stay light.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from typing import IO, Any, TypeVar, cast

from breathbench.core.errors import InputError, PluginError
from breathbench.core.messages import note
from breathbench.plugins.lifetime import tie

T = TypeVar("T")

# Imports and downloads are not what a timeout is meant to catch, so loading gets this much more.
LOADING_SECONDS = 30

_THREADS = ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
# It imports the registry, which the first call needs, while the command is still importing too.
_SERVE = """import sys
sys.path[:], sys.argv[1:] = sys.argv[1:], []
import breathbench.plugins.registry
from breathbench.plugins.serving import serve
serve()"""

# The worker of the command that is running.
SHARED: ContextVar["Worker | None"] = ContextVar("worker", default=None)


class WorkerError(PluginError):
    """The call did not come back, and the process is gone."""


class Worker:
    """One process, started on first use and again after it dies. `timeout` is in seconds.

    It computes on one thread, so that cores are not oversubscribed and no sum depends on their
    number.
    """

    def __init__(self, timeout: float | None = None, threads: str = "1") -> None:
        self.timeout, self._threads = timeout, threads
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._closed, self._ready = threading.Lock(), False, False
        self._prepared: dict[Hashable, Any] = {}
        self._failed: dict[Hashable, str] = {}

    def call(self, function: Callable[..., T], *arguments: Any, timeout: float | None = None) -> T:
        """`function(*arguments)` in the process. If plugin code fails, that is a PluginError."""
        requests = self.start()
        if not self._ready:  # start-up is not the plugin's time
            self._ready = self._reply(None, OSError("A worker process could not start."))
        with suppress(OSError, ValueError):  # a process that has ended is found by its silence
            pickle.dump(pickle.dumps((function, arguments)), requests)
            requests.flush()
        ended = WorkerError("ended its process (a crash, an exit or too little memory)")
        return cast(T, self._reply(timeout, ended))

    def prepare(self, function: Callable[[Any], T], argument: Any, key: Hashable = None) -> T:
        """A call that imports or loads: made once in each process, and never after it failed."""
        key = key or argument
        if key not in self._prepared and key not in self._failed:
            try:
                timeout = self.timeout and self.timeout + LOADING_SECONDS
                self._prepared[key] = self.call(function, argument, timeout=timeout)
            except InputError as error:
                self._failed[key] = f"did not load: {error}"
        if key in self._failed:
            raise PluginError(self._failed[key])
        return cast(T, self._prepared[key])

    def start(self) -> IO[bytes]:
        """Start the process unless it runs, without waiting for it. Returns its input."""
        with self._lock:
            if self._closed:
                raise WorkerError("was stopped")
            if not self._process:
                # The working folder comes last: a `random.py` there must not hide Python's.
                path = sorted(map(str, sys.path), key=lambda folder: not folder)
                threads = {f"{library}_THREADS": self._threads for library in _THREADS}
                # In a process group of its own, so that the run alone decides what Ctrl-C ends.
                self._process = process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _SERVE, *path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | threads,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
                self._end, self._ready = tie(process), False
                self._replies = queue.SimpleQueue[tuple[str, Any]]()
                reading = (process.stdout, self._replies)
                threading.Thread(target=_read_replies, args=reading, daemon=True).start()
            return cast(IO[bytes], self._process.stdin)

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _reply(self, timeout: float | None, ended: Exception) -> Any:
        began = time.monotonic()
        while not timeout or time.monotonic() - began < timeout:
            try:
                kind, value = self._replies.get(timeout=0.1)  # Windows holds back Ctrl-C in a wait
            except queue.Empty:
                continue
            if kind == "note":
                note(value)
            elif kind == "result":
                return value
            elif kind == "error":
                raise value
            else:
                self._kill()
                raise ended
        self._kill()
        raise WorkerError(f"gave no answer within {timeout:g} s")

    def _kill(self) -> None:
        with self._lock:
            if process := self._process:
                self._end()
                process.kill()
                process.wait()
                with suppress(OSError):
                    cast(IO[bytes], process.stdin).close()
            self._process, self._prepared = None, {}


@contextmanager
def shared_worker(timeout: float | None = None) -> Iterator[Worker]:
    """The worker of the command that is running, or else a new one until the block ends."""
    if worker := SHARED.get():
        worker.timeout = timeout or worker.timeout
        yield worker
        return
    with closing(Worker(timeout)) as worker:
        token = SHARED.set(worker)
        try:
            yield worker
        finally:
            SHARED.reset(token)


def _read_replies(stream: IO[bytes], replies: "queue.SimpleQueue[tuple[str, Any]]") -> None:
    with stream, suppress(Exception):
        while True:
            replies.put(pickle.load(stream))
    replies.put(("ended", None))
