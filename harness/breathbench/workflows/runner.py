"""Taking jobs through a dataset: checks for leakage, training, and predictions."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from breathbench.audio.conditions import Condition
from breathbench.core.parameters import as_path
from breathbench.core.segmenter import require_model
from breathbench.dataset.model import Dataset
from breathbench.dataset.splits import note_unknown_speakers
from breathbench.dataset.training_data import read_model
from breathbench.execution.code_identity import versions
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job
from breathbench.execution.pool import Pool
from breathbench.execution.predicting import Task, predict_all
from breathbench.execution.prediction import Prediction
from breathbench.files.storage import digest
from breathbench.results.model import SegmenterInfo, Setup
from breathbench.workflows.folds import Fold, train_all
from breathbench.workflows.train import starting_model

_FOLDERS = re.compile(r"""(?<![\w/.])(?:[A-Za-z]:)?[/\\](?:(?:(?!['":] )[^/\\])+[/\\]+)+""")


class Runner:
    """Gets the jobs ready for a dataset. Every refusal comes before any training or segmenting."""

    def __init__(
        self, jobs: list[Job], scored: Dataset, folds: list[Fold], setup: Setup, pool: Pool
    ) -> None:
        self._jobs, self._scored, self._setup, self._pool = jobs, scored, setup, pool
        # Each job with the recordings that it segments. One that trains has a copy for each fold.
        self._parts: list[tuple[Job, Dataset]] = []
        learners: list[tuple[Job, Fold]] = []
        for job in jobs:
            if job.trainable and folds and not job.error:
                for data, part in folds:
                    data = replace(data, start=starting_model(job, setup.adapt))
                    data.check(job)
                    data.hashes(job.segmenter).refuse(part, job.segmenter)
                    learners.append((job, Fold(data, part)))
            else:
                refuse_leakage(job, scored)
                if job.trainable and job.parameters["model"]:
                    note_unknown_speakers(scored)
                self._parts.append((job, scored))
        trained = train_all([(job, fold.training) for job, fold in learners], pool)
        self._parts += zip(trained, (fold.scored for _, fold in learners), strict=True)

    def run(
        self, conditions: list[Condition | None]
    ) -> list[list[tuple[SegmenterInfo, dict[str, Prediction]]]]:
        """For each condition and each job, its description and its predictions by recording."""
        jobs = defaultdict(list)
        for job, part in self._parts:
            for recording in part.recordings:
                jobs[recording.id].append(job)
        tasks = [
            Task(r.id, Clip(r.audio, r.fingerprint, r.channel, r.duration, c, True), jobs[r.id])
            for r in self._scored.recordings
            for c in conditions
        ]
        found: dict[tuple[Condition | None, str], dict[str, Prediction]] = defaultdict(dict)
        for task, job, prediction in predict_all(tasks, self._pool):
            found[task.clip.condition, job.name][task.recording] = prediction
        return [
            [(self._describe(job, found[c, job.name]), found[c, job.name]) for job in self._jobs]
            for c in conditions
        ]

    def _describe(self, job: Job, predictions: dict[str, Prediction]) -> SegmenterInfo:
        ran = [each for each, _ in self._parts if each.name == job.name and not each.error]
        parameters, training_data = job.parameters, [job.training_data]
        if ran and ran[0].model:
            model = read_model(ran[0].model, job.segmenter)
            trained = job.training_parameters & model.parameters.keys()
            parameters = parameters | {key: model.parameters[key] for key in trained}
            training_data = model.training_data
            if folds := self._setup.folds:
                training_data = [f"{folds} folds by speaker; the first learnt from", *training_data]
        weights = [each.weights for each in ran]
        failed = sorted((id_, p.error) for id_, p in predictions.items() if p.error)
        return SegmenterInfo(
            name=job.name,
            summary=job.summary,
            settings_chosen_on=job.settings_chosen_on,
            plugin=job.segmenter,
            plugin_file=job.plugin_file,
            given=_with_paths(job.given),
            parameters=_with_paths(parameters),
            code=job.code,
            weights=digest(weights) if len(weights) > 1 else next(iter(weights), None),
            versions={} if job.error else versions(job.libraries),
            training_data=list(filter(None, training_data)),
            # A result holds no absolute path, not even in a message.
            failures={id_: _FOLDERS.sub("", error) for id_, error in failed},
        )


def refuse_leakage(job: Job, scored: Dataset) -> None:
    """Raise an InputError if the job's model learnt from this audio or these speakers."""
    if job.trainable and not job.error:
        model = read_model(require_model(job.model, job.segmenter), job.segmenter)
        model.trained_on.refuse(scored, job.name)


def _with_paths(values: dict[str, Any]) -> dict[str, Any]:
    return {key: as_path(value) or value for key, value in values.items()}
