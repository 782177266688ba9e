"""A process that runs plugin code, so that a hang or a crash costs only one call.

Calls are pickled to its input, and results, errors and notes come back on its output. Commands
start one before they import anything slow, so this module's imports must stay light.
"""

import errno
import logging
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
from functools import partial
from typing import IO, Any, TypeVar, cast

from breathbench.core.errors import InputError, PluginError, explain, is_full_disk
from breathbench.core.messages import note

T = TypeVar("T")

# Imports and downloads are not what a timeout is meant to catch, so loading gets this much more.
_LOADING_SECONDS = 30
_THREADS = ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
# It imports the registry, which the first call needs, while the command is still importing too.
_SERVE = """import sys
sys.path[:], sys.argv[1:] = sys.argv[1:], []
import breathbench.plugins.registry
breathbench.plugins.worker.serve()"""
# Kills a group once its input ends. A thread in the worker could not, while a plugin holds the GIL.
_WATCHDOG = "import os, sys; os.read(0, 1); os.killpg(int(sys.argv[1]), 9)"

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

    def allowance(self, steps: int = 1) -> float | None:
        """The timeout for a call that loads, and then takes this many steps."""
        return self.timeout and self.timeout * steps + _LOADING_SECONDS

    def call(self, function: Callable[..., T], *arguments: Any, timeout: float | None = None) -> T:
        """`function(*arguments)` in the process. If plugin code fails, that is a PluginError."""
        self.start()
        if not self._ready:  # start-up is not the plugin's time
            self._ready = self._reply(None, OSError("A worker process could not start."))
        with suppress(OSError, ValueError):  # a process that has ended is found by its silence
            pickle.dump(pickle.dumps((function, arguments)), self._requests)
            self._requests.flush()
        ended = WorkerError("ended its process (a crash, an exit or too little memory)")
        return cast(T, self._reply(timeout, ended))

    def prepare(self, function: Callable[[Any], T], argument: Any, key: Hashable = None) -> T:
        """A call that imports or loads: made once in each process, and never after it failed."""
        key = key or argument
        if key not in self._prepared and key not in self._failed:
            try:
                self._prepared[key] = self.call(function, argument, timeout=self.allowance())
            except InputError as error:
                self._failed[key] = f"did not load: {error}"
        if key in self._failed:
            raise PluginError(self._failed[key])
        return cast(T, self._prepared[key])

    def start(self) -> None:
        """Start the process unless it runs, without waiting for it."""
        with self._lock:
            if self._closed:
                raise WorkerError("was stopped")
            if self._process:
                return
            # The working folder comes last: a `random.py` there must not hide Python's.
            path = sorted(map(str, sys.path), key=lambda folder: not folder)
            # In a process group of its own, so that the run alone decides what Ctrl-C ends.
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, *path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {f"{library}_THREADS": self._threads for library in _THREADS},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._requests, self._end_group = cast(IO[bytes], process.stdin), _tie(process)
            self._replies = queue.SimpleQueue[tuple[str, Any]]()
            reading = (process.stdout, self._replies)
            threading.Thread(target=_read_replies, args=reading, daemon=True).start()

    def kill(self) -> None:
        """End the process and its children. The next call starts another."""
        with self._lock:
            if self._process:
                self._end_group()
                self._process.kill()
                self._process.wait()
                with suppress(OSError):
                    self._requests.close()
            self._process, self._prepared, self._ready = None, {}, False

    def close(self) -> None:
        self._closed = True
        self.kill()

    def _reply(self, timeout: float | None, ended: Exception) -> Any:
        began = time.monotonic()
        while not timeout or time.monotonic() - began < timeout:
            try:
                kind, value = self._replies.get(timeout=0.1)  # Windows holds back Ctrl-C in a wait
            except queue.Empty:
                continue
            if kind == "result":
                return value
            if kind == "error":
                raise value
            if kind == "ended":
                self.kill()
                raise ended
            note(value)
        self.kill()
        raise WorkerError(f"gave no answer within {timeout:g} s")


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


def serve() -> None:
    """The loop inside the process: read a call, make it, and send back its result or error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A plugin that reads or prints must touch neither these pipes nor the command's results.
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if sys.platform != "win32":  # a plugin's own child would hide the end of this process
        os.register_at_fork(after_in_child=partial(os.dup2, 0, replies.fileno()))

    def send(kind: str, value: object) -> None:
        replies.write(pickle.dumps((kind, value)))  # in one piece, as a plugin's thread may note
        replies.flush()

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send("note", record.getMessage())

    logging.getLogger("breathbench").addHandler(Notes())
    with suppress(EOFError, BrokenPipeError):
        send("result", True)
        while request := pickle.load(requests):
            try:
                function, arguments = pickle.loads(request)
                send("result", function(*arguments))
            except BaseException as error:
                send("error", _plain(error))


def _plain(error: BaseException) -> Exception:
    """An error that the run can unpickle without importing a plugin, and that blames fairly."""
    if is_full_disk(error):
        return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), getattr(error, "filename", None))
    if isinstance(error, InputError):
        return (PluginError if isinstance(error, PluginError) else InputError)(str(error))
    return PluginError(f"raised {explain(error)}")


def _read_replies(stream: IO[bytes], replies: queue.SimpleQueue[tuple[str, Any]]) -> None:
    with stream, suppress(Exception):
        while True:
            replies.put(pickle.load(stream))
    replies.put(("ended", None))


def _tie(process: subprocess.Popen[bytes]) -> Callable[[], object]:
    """Make a process and its children end with this one. Call the result to end them sooner."""
    if sys.platform == "win32":
        import ctypes

        # Windows kills all that is in a job object when its last handle closes.
        kernel = ctypes.windll.kernel32
        job = kernel.CreateJobObjectW(None, None)
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, class 9
        limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, int(process._handle))
        return partial(kernel.CloseHandle, job)
    watchdog = subprocess.Popen(
        [sys.executable, "-IS", "-c", _WATCHDOG, str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return partial(watchdog.communicate, b"\n")
