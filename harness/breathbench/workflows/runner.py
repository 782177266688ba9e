"""Taking entries through a dataset: checks for leakage, training, and predictions."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from breathbench.audio.conditions import Condition
from breathbench.core.errors import PluginError
from breathbench.core.parameters import as_path, parameters_of, values_of
from breathbench.core.segmenter import Segmenter, TrainableSegmenter
from breathbench.dataset.model import Dataset
from breathbench.dataset.splits import note_unknown_speakers
from breathbench.dataset.training_data import ModelInfo, read_model
from breathbench.execution.code_identity import environment, identify
from breathbench.execution.entries import Entry
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job
from breathbench.execution.predicting import predict_all
from breathbench.execution.prediction import Prediction
from breathbench.execution.workers import Workers
from breathbench.files.storage import digest
from breathbench.plugins.registry import plugin_context, plugin_file
from breathbench.results.model import SegmenterInfo
from breathbench.workflows.folds import Fold, Lesson, train_all
from breathbench.workflows.train import starting_model

_FOLDERS = re.compile(r"""(?<![\w/.])(?:[A-Za-z]:)?[/\\](?:(?:(?!['":] )[^/\\])+[/\\]+)+""")


@dataclass
class Outcome:
    """One entry's predictions by recording, and what it takes to describe them."""

    entry: Entry
    predictions: dict[str, Prediction] = field(default_factory=dict)
    models: list[ModelInfo] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)

    def fail(self, dataset: Dataset, reason: str) -> None:
        self.predictions |= {r.id: Prediction(error=reason) for r in dataset.recordings}


class Contest:
    def __init__(
        self, workers: Workers, *, seed: int, device: str | None, timeout: float | None, reuse: bool
    ) -> None:
        self._workers, self._seed, self._device = workers, seed, device
        self._timeout, self._reuse = timeout, reuse
        self._identify, self._job = cache(identify), cache(self._new_job)

    def run(
        self,
        entries: list[Entry],
        scored: Dataset,
        folds: list[Fold],
        condition: Condition | None,
        *,
        adapt: bool,
    ) -> list[Outcome]:
        """Every refusal comes before any work."""
        outcomes = [Outcome(entry) for entry in entries]
        assignments: list[tuple[Outcome, Segmenter, Dataset]] = []
        lessons: dict[Lesson, tuple[Outcome, TrainableSegmenter]] = {}
        for outcome in outcomes:
            segmenter = outcome.entry.segmenter
            if segmenter is None:
                outcome.fail(scored, outcome.entry.failure or "")
            elif reason := self._unusable(segmenter):
                outcome.fail(scored, reason)
            elif isinstance(segmenter, TrainableSegmenter) and folds:
                for fold in folds:
                    lessons[self._lesson(segmenter, fold, adapt)] = outcome, segmenter
            else:
                if isinstance(segmenter, TrainableSegmenter):
                    model = read_model(segmenter.model_folder, segmenter.name)
                    model.trained_on.refuse(scored, outcome.entry.name)
                    if segmenter.model:
                        note_unknown_speakers(scored)
                assignments.append((outcome, segmenter, scored))
        trained = train_all(list(lessons), self._workers, self._device, reuse=self._reuse)
        for lesson, (outcome, learner) in lessons.items():
            if isinstance(folder := trained[lesson], Path):
                with plugin_context(type(learner)):
                    assignments.append(
                        (outcome, replace(learner, model=folder), lesson.fold.scored)
                    )
            else:
                outcome.fail(lesson.fold.scored, folder)
        self._predict(assignments, scored, condition)
        return outcomes

    def describe(self, outcome: Outcome, folds: int | None) -> SegmenterInfo:
        entry, segmenter = outcome.entry, outcome.entry.segmenter
        failed = sorted((id_, p.error) for id_, p in outcome.predictions.items() if p.error)
        info = SegmenterInfo(
            name=entry.name,
            plugin=entry.plugin,
            plugin_file=entry.broken if isinstance(entry.broken, Path) else None,
            given=_with_paths(entry.given),
            # A result holds no absolute path, not even in a message.
            failures={id_: _FOLDERS.sub("", error) for id_, error in failed},
        )
        if segmenter is None:
            return info
        parameters, training_data = values_of(segmenter), [segmenter.training_data]
        for model in outcome.models[:1]:
            declared = parameters_of(type(segmenter))
            trained = [
                key for key in model.parameters if key in declared and declared[key].training
            ]
            parameters |= {key: model.parameters[key] for key in trained}
            training_data = model.training_data
            if folds:
                training_data = [f"{folds} folds by speaker; the first learnt from", *training_data]
        weights = [job.weights for job in outcome.jobs]
        code = self._identify(type(segmenter))
        return replace(
            info,
            plugin_file=plugin_file(type(segmenter)),
            parameters=_with_paths(parameters),
            code=code.source,
            weights=weights[0] if len(weights) == 1 else digest(weights),
            versions=code.versions,
            training_data=list(filter(None, training_data)),
        )

    @cached_property
    def _environment(self) -> str:
        return environment()

    def _new_job(self, segmenter: Segmenter) -> Job:
        code = self._identify(type(segmenter))
        return Job.of(segmenter, code, self._environment, self._device or "cpu", self._seed)

    def _unusable(self, segmenter: Segmenter) -> str | None:
        try:
            self._job(segmenter)
        except PluginError as error:
            return str(error)
        return None

    def _lesson(self, segmenter: TrainableSegmenter, fold: Fold, adapt: bool) -> Lesson:
        course = replace(fold.course, start=starting_model(segmenter, adapt))
        course.check(segmenter)
        course.heard(segmenter.name).refuse(fold.scored, segmenter.name)
        return Lesson(self._job(segmenter), Fold(course, fold.scored))

    def _predict(
        self,
        assignments: list[tuple[Outcome, Segmenter, Dataset]],
        scored: Dataset,
        condition: Condition | None,
    ) -> None:
        jobs: dict[str, list[Job]] = defaultdict(list)
        owners: dict[str, list[Outcome]] = defaultdict(list)
        for outcome, segmenter, part in assignments:
            outcome.jobs.append(job := self._job(segmenter))
            if isinstance(segmenter, TrainableSegmenter):
                outcome.models.append(read_model(segmenter.model_folder, segmenter.name))
            owners[job.key].append(outcome)
            for recording in part.recordings:
                jobs[recording.id].append(job)
        work = [
            (Clip(r.audio, r.fingerprint, r.duration, condition), jobs[r.id])
            for r in scored.recordings
        ]
        done = predict_all(work, self._workers, timeout=self._timeout, reuse=self._reuse)
        for index, job, prediction in done:
            for outcome in owners[job.key]:
                outcome.predictions[scored.recordings[index].id] = prediction


def _with_paths(values: dict[str, Any]) -> dict[str, Any]:
    return {key: as_path(value) or value for key, value in values.items()}
