"""Wall time and peak memory of a process with all its children."""

import functools
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Timing(NamedTuple):
    seconds: float
    megabytes: float


@functools.cache
def process(*arguments, cores=None, repeat=1, cold=False, reports=False, **variables):
    """A function that gives the best of `repeat` runs of Python, and runs them when first called.

    An argument that is a function is called for each run. `cold` gives an empty cache, and with
    `reports` the process prints its own seconds.
    """

    @functools.cache
    def timing():
        # Watching the memory takes processor time, so only the first run is watched.
        runs = [_once(arguments, cores, cold, reports, variables, not n) for n in range(repeat)]
        return Timing(min(run.seconds for run in runs), runs[0].megabytes)

    return timing


def command(*arguments, **options):
    return process("-m", "breathbench", *arguments, **options)


def script(module, name, *arguments, **options):
    """A function of `peers` or `functions`, as a whole process."""
    return process(Path(__file__).with_name(f"{module}.py"), name, *arguments, **options)


def call(module, name, *arguments, **options):
    """The seconds that such a function reports for its own work."""
    return script(module, name, *arguments, reports=True, **options)


def _once(arguments, cores, cold, reports, variables, watched):
    words = [str(argument() if callable(argument) else argument) for argument in arguments]
    me, peak = psutil.Process(), [0]
    allowed = me.cpu_affinity()
    threads = len(allowed[:cores])
    variables = variables | {
        f"{n}_NUM_THREADS": threads for n in ("OMP", "OPENBLAS", "MKL") if cores
    }
    with tempfile.TemporaryDirectory() as cache:
        if cold:
            variables["BREATHBENCH_CACHE"] = cache
        me.cpu_affinity(allowed[:cores])  # which the child inherits
        began = time.perf_counter()
        child = psutil.Popen(
            [sys.executable, *words],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        me.cpu_affinity(allowed)
        if watched:
            threading.Thread(target=_watch, args=(child, peak), daemon=True).start()
        output, errors = child.communicate()
        seconds = time.perf_counter() - began
    if child.returncode:
        raise RuntimeError(f"{' '.join(words)} exited with {child.returncode}:\n{errors}")
    return Timing(float(output.split()[-1]) if reports else seconds, peak[0] / 1e6)


def _watch(child, peak):
    pause = 0.005
    while child.returncode is None:
        with suppress(psutil.Error):
            family = [child, *child.children(recursive=True)]
            peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))
        time.sleep(pause := min(1.3 * pause, 0.1))
