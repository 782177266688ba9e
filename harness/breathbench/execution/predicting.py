"""Getting predictions: from the cache where it has them, and from workers where not."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from breathbench.core.errors import InputError
from breathbench.core.messages import progress
from breathbench.core.segments import LATEST_TIME
from breathbench.execution import in_worker
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import Prediction
from breathbench.execution.reads import current_digest, unchanged
from breathbench.execution.workers import Worker, WorkerError, Workers
from breathbench.files import cache
from breathbench.files.storage import digest
from breathbench.plugins.registry import Plugin

# Imports and downloads are not what a timeout is meant to catch, so loading gets this much more.
_LOADING_SECONDS = 30


@dataclass(frozen=True)
class _Task:
    index: int
    clip: Clip
    jobs: list[Job]


def predict_all(
    work: Sequence[tuple[Clip, Sequence[Job]]],
    workers: Workers,
    *,
    timeout: float | None = None,
    reuse: bool = True,
) -> Iterator[tuple[int, Job, Prediction]]:
    """Each job's prediction for its clip, with the clip's index, in no fixed order.

    Each is cached as it arrives, so a run that is killed resumes. Failures never are.
    """
    _check(timeout)
    tasks, digest_of = [], functools.cache(current_digest)
    for index, (clip, jobs) in enumerate(work):
        missing = []
        for job in {job.key: job for job in jobs}.values():
            known = cache.fetch("predictions", _key(job, clip), Prediction) if reuse else None
            if known and unchanged(known.reads, digest_of):
                yield index, job, known
            else:
                missing.append(job)
        if missing:
            tasks.append(_Task(index, clip, missing))
    # The longest first, so that none is left for the end.
    tasks.sort(key=lambda task: -(task.clip.duration or 0))
    finished = workers.map(functools.partial(_predict_clip, timeout), tasks)
    for task, predictions in progress(finished, "Segmenting", len(tasks)):
        for job, prediction in zip(task.jobs, predictions, strict=True):
            if job.cacheable and not prediction.error:
                cache.store("predictions", _key(job, task.clip), prediction)
            yield task.index, job, prediction


def vet(workers: Workers, timeout: float | None, plugin: Plugin) -> str | None:
    """Import someone else's plugin in a worker first, in case that hangs or crashes."""
    if getattr(plugin, "module", "").startswith(("breathbench_plugins.", "breathbench_datasets.")):
        return None
    _check(timeout)
    try:
        return workers.call(in_worker.try_import, plugin, timeout=_loading_time(timeout))
    except WorkerError as error:
        return f"importing it {error}"


def _check(timeout: float | None) -> None:
    if timeout is not None and not 0 < timeout < LATEST_TIME:
        raise InputError(f"The timeout is a number of seconds above 0, not {timeout}.")


def _key(job: Job, clip: Clip) -> str:
    return digest(job.key, clip.fingerprint, clip.condition and clip.condition.fingerprint)


def _loading_time(timeout: float | None) -> float | None:
    return timeout and timeout + _LOADING_SECONDS


def _predict_clip(timeout: float | None, worker: Worker, task: _Task) -> list[Prediction]:
    return [_predict(worker, job, task.clip, timeout) for job in task.jobs]


def _predict(worker: Worker, job: Job, clip: Clip, timeout: float | None) -> Prediction:
    if job.key not in worker.loaded and job.key not in worker.unloadable:
        try:
            reason = worker.call(in_worker.load, job, timeout=_loading_time(timeout))
        except WorkerError as error:
            reason = str(error)
        if reason:
            worker.unloadable[job.key] = reason
        else:
            worker.loaded.add(job.key)
    if job.key in worker.unloadable:
        return Prediction(error=f"did not load: {worker.unloadable[job.key]}")
    try:
        return worker.call(in_worker.predict, job, clip, timeout=timeout)
    except WorkerError as error:
        return Prediction(error=str(error))
