"""Getting predictions: from the cache where it has them, and from workers where not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from breathbench.core.errors import InputError, PluginError
from breathbench.execution import in_worker
from breathbench.execution.cluster import share_out
from breathbench.execution.code_identity import environment
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job
from breathbench.execution.pool import Pool
from breathbench.execution.prediction import Prediction
from breathbench.files import cache
from breathbench.files.storage import digest
from breathbench.plugins.worker import Worker


class Task(NamedTuple):
    """A recording under one condition, and the jobs that are to segment it."""

    recording: str
    clip: Clip
    jobs: Sequence[Job]


def predict_all(tasks: Sequence[Task], pool: Pool) -> Iterator[tuple[Task, Job, Prediction]]:
    """Each task with each of its jobs and the prediction, in no fixed order.

    Each is cached as it arrives, so a run that is killed resumes. Failures never are.
    """
    libraries = environment()

    def key(job: Job, clip: Clip) -> str:
        condition = clip.condition and clip.condition.fingerprint
        return digest(libraries, job.key, clip.fingerprint, clip.channel, condition, clip.curves)

    def known(job: Job, clip: Clip) -> Prediction | None:
        if job.error:
            return Prediction(error=job.error)
        reuse = pool.options["cache"] and job.cacheable
        return cache.fetch("predictions", key(job, clip), Prediction) if reuse else None

    # One worker takes all the conditions of a recording, and so decodes it once.
    todo: dict[str, list[tuple[Task, Job]]] = defaultdict(list)
    for task in tasks:
        found = {job: known(job, task.clip) for job in task.jobs}
        yield from ((task, job, p) for job, p in found.items() if p)
        todo[task.recording] += [(task, job) for job in found if not found[job]]
    # The longest first, so that none is left for the end.
    batches = sorted(filter(None, todo.values()), key=lambda b: -(b[0][0].clip.duration or 0))
    for batch, predictions in share_out(pool, _predict_each, batches, "Segmenting"):
        for (task, job), prediction in zip(batch, predictions, strict=True):
            if job.cacheable and not prediction.error:
                cache.store("predictions", key(job, task.clip), prediction)
            yield task, job, prediction


def _predict_each(worker: Worker, batch: list[tuple[Task, Job]]) -> list[Prediction]:
    predictions = []
    for task, job in batch:
        try:
            if job.frames and not task.clip.condition:
                from breathbench.execution.sweeping import predict_swept

                predictions.append(
                    worker.call(predict_swept, job, task.clip, timeout=worker.allowance())
                )
                continue
            worker.prepare(in_worker.load, job, job.key)
            arguments = job.key, task.clip, job.seed
            predictions.append(worker.call(in_worker.predict, *arguments, timeout=worker.timeout))
        except InputError as error:
            bad_input = not isinstance(error, PluginError)
            predictions.append(Prediction(error=str(error), bad_input=bad_input))
    return predictions
