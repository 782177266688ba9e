"""Getting predictions: from the cache where it has them, and from workers where not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from breathbench.core.errors import InputError, PluginError
from breathbench.execution import in_worker
from breathbench.execution.code_identity import environment
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job
from breathbench.execution.pool import Pool
from breathbench.execution.prediction import Prediction
from breathbench.files import cache
from breathbench.files.storage import digest
from breathbench.plugins.worker import Worker


def predict_all(
    wanted: Iterable[tuple[Job, Clip]], pool: Pool
) -> Iterator[tuple[Job, Clip, Prediction]]:
    """Each job and clip with their prediction, in no fixed order.

    Each is cached as it arrives, so a run that is killed resumes. Failures never are.
    """
    libraries = environment()

    def key(job: Job, clip: Clip) -> str:
        condition = clip.condition and clip.condition.fingerprint
        return digest(libraries, job.key, clip.fingerprint, clip.channel, condition, clip.curves)

    # One worker takes all the conditions of a recording, and so decodes it once.
    todo: dict[str, list[tuple[Job, Clip]]] = defaultdict(list)
    for job, clip in wanted:
        reuse = pool.options["cache"] and job.cacheable
        if job.error:
            yield job, clip, Prediction(error=job.error)
        elif reuse and (known := cache.fetch("predictions", key(job, clip), Prediction)):
            yield job, clip, known
        else:
            todo[clip.id].append((job, clip))
    # The longest first, so that none is left for the end.
    batches = sorted(todo.values(), key=lambda batch: -(batch[0][1].duration or 0))
    for batch, predictions in pool.map(_predict_each, batches, "Segmenting", cluster=True):
        for (job, clip), prediction in zip(batch, predictions, strict=True):
            if job.cacheable and not prediction.error:
                cache.store("predictions", key(job, clip), prediction)
            yield job, clip, prediction


def _predict_each(worker: Worker, batch: list[tuple[Job, Clip]]) -> list[Prediction]:
    return [_predict(worker, job, clip) for job, clip in batch]


def _predict(worker: Worker, job: Job, clip: Clip) -> Prediction:
    try:
        if job.frames and not clip.condition:
            from breathbench.execution.sweeping import predict_swept

            return worker.call(predict_swept, job, clip, timeout=worker.allowance())
        worker.prepare(in_worker.load, job, job.key)
        return worker.call(in_worker.predict, job.key, clip, job.seed, timeout=worker.timeout)
    except InputError as error:
        return Prediction(error=str(error), bad_input=not isinstance(error, PluginError))
