"""The loop inside a worker process: read a call, make it, and send back its result or error."""

import errno
import logging
import os
import pickle
import sys
import threading
from contextlib import suppress

from breathbench.core.errors import InputError, PluginError, explain, is_full_disk


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    # A plugin that reads or prints must touch neither these pipes nor the command's results.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if sys.platform != "win32":  # a plugin's own child would hide the end of this process
        os.register_at_fork(after_in_child=replies.close)
    lock = threading.Lock()

    def send(kind: str, value: object) -> None:
        data = memoryview(pickle.dumps((kind, value)))
        with lock:
            while data and not replies.closed:
                data = data[replies.write(data) :]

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
