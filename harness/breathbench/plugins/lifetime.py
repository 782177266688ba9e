"""Ending a worker and its children with the command, however the command ends."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial

# Kills them once its input ends. A thread in the worker could not, while a plugin holds the GIL.
_WATCHDOG = "import os, sys; os.read(0, 1); os.killpg(int(sys.argv[1]), 9)"


def tie(process: "subprocess.Popen[bytes]") -> Callable[[], object]:
    """Make a process that leads its group end with this one. The result ends it sooner."""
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
