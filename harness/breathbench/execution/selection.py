"""From what the user asks for, such as `-s silero:threshold=0.3`, to jobs."""

from collections.abc import Iterable
from dataclasses import replace

from breathbench.core.errors import PluginError, check_seed
from breathbench.core.functions import SegmenterLike, function_segmenter
from breathbench.core.messages import note
from breathbench.core.names import numbered
from breathbench.core.requirements import lacking
from breathbench.core.segmenter import Segmenter, require_model
from breathbench.core.spec import parse_spec
from breathbench.dataset.training_data import read_model
from breathbench.execution.in_worker import checked_device
from breathbench.execution.jobs import Job, inspect_job, job_from_object
from breathbench.execution.pool import Pool
from breathbench.plugins.registry import described

Segmenters = SegmenterLike | Iterable[SegmenterLike | Job] | None


class Selection:
    """Makes jobs from the installed plugins and the pool's plugin files."""

    def __init__(self, pool: Pool, *, seed: int = 0, training: bool = False) -> None:
        check_seed(seed)
        self.registry = described(pool.first, pool.options["plugins"])
        self._worker, self._seed, self.training = pool.first, seed, training
        self._device = pool.options["device"] or "cpu"
        if self._device != "cpu" and not pool.options["scheduler"]:
            pool.first.call(checked_device, self._device)

    def jobs(self, wanted: Segmenters) -> list[Job]:
        """A job for each segmenter that is wanted, or for all. A broken plugin is a failed job."""
        if isinstance(wanted, str | Segmenter) or callable(wanted):
            wanted = [wanted]
        jobs = [self.job(item) for item in (self._all() if wanted is None else wanted)]
        for plugin, problem in self.registry.broken.items():
            if any(job.origin == plugin for job in jobs):
                continue
            if wanted is None or plugin.file:
                jobs.append(Job(plugin.name, plugin, name=plugin.name, error=problem))
            else:
                note(problem)
        names = numbered(job.name for job in jobs)
        return [replace(job, name=name) for job, name in zip(jobs, names, strict=True)]

    def one(self, item: SegmenterLike | None) -> Job:
        """The job for a command with one segmenter, by default the preferred one."""
        job = self.job(item or self.registry.preferred)
        if job.error:
            raise PluginError(job.error)
        if job.trainable and not self.training:  # a wrong model folder is refused before any work
            read_model(require_model(job.model, job.segmenter), job.segmenter)
        return job

    def job(self, item: SegmenterLike | Job) -> Job:
        """`item` is as a user gives it, or a job that has only a segmenter, `given` and a name."""
        if isinstance(item, str):
            name, given = parse_spec(item)
            item = Job(name, given=given)
        if not isinstance(item, Segmenter | Job):
            item = function_segmenter(item)
        job = job_from_object(item) if isinstance(item, Segmenter) else self._located(item)
        job = replace(job, seed=self._seed, device=self._device, training=self.training)
        return inspect_job(job, self._worker)

    def _located(self, job: Job) -> Job:
        if job.segmenter not in self.registry.segmenters:
            # What a broken plugin offers is unknown: suspect its namesake, then any plugin file.
            broken = self.registry.broken
            namesakes = [plugin for plugin in broken if plugin.name == job.segmenter]
            for plugin in namesakes or [plugin for plugin in broken if plugin.file]:
                return replace(job, origin=plugin, error=broken[plugin])
        return replace(job, origin=self.registry.segmenter(job.segmenter).plugin)

    def _all(self) -> Iterable[str]:
        for name, description in self.registry.segmenters.items():
            if problem := lacking(description.requires):
                note(f"{name} is left out: it {problem}")
            elif description.untrained and not self.training:
                note(f"{name} is left out: it ships no model. Add --train, or name one with -s.")
            else:
                yield name
