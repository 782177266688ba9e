"""Taking jobs through a dataset: checks for leakage, training, tuning and predictions."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from breathbench.audio.conditions import Condition
from breathbench.core.names import TUNED
from breathbench.core.parameters import as_path
from breathbench.core.segmenter import require_model
from breathbench.dataset.model import Dataset
from breathbench.dataset.splits import note_unknown_speakers
from breathbench.dataset.training_data import read_model
from breathbench.execution.code_identity import versions
from breathbench.execution.dispatch import Task, predict_all
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job
from breathbench.execution.pool import Pool
from breathbench.execution.prediction import Prediction
from breathbench.files.storage import digest
from breathbench.results.model import SegmenterInfo, Setup, Tuning
from breathbench.workflows.folds import Fold, train_all
from breathbench.workflows.run_tuning import Part, tune_all
from breathbench.workflows.searching import Objective
from breathbench.workflows.train import starting_model

_FOLDERS = re.compile(r"""(?<![\w/.])(?:[A-Za-z]:)?[/\\](?:(?:(?!['":] )[^/\\])+[/\\]+)+""")


class Plan(NamedTuple):
    """What a run does before it scores. Each is empty unless it was asked for."""

    folds: list[Fold]
    # Each part that is scored, with the recordings that tune a segmenter that does not train.
    tuning: list[tuple[Dataset, Dataset]]
    goal: Objective | None


class Runner:
    """Gets the jobs ready for a dataset. Every refusal comes before any training or segmenting."""

    def __init__(
        self, jobs: list[Job], scored: Dataset, plan: Plan, setup: Setup, pool: Pool
    ) -> None:
        self._jobs, self._scored, self._setup, self._pool = jobs, scored, setup, pool
        # One that is trained or tuned has a part for each fold.
        self._parts: list[Part] = []
        learners: list[tuple[Job, Fold]] = []
        for job in jobs:
            if job.trainable and plan.folds and not job.error:
                for fold in plan.folds:
                    data = replace(fold.training, start=starting_model(job, setup.adapt))
                    data.check(job)
                    (learnt := data.hashes(job.segmenter)).refuse(fold.scored, job.segmenter)
                    if fold.tuning:
                        learnt.refuse(fold.tuning, job.segmenter, "tuned")
                    learners.append((job, fold._replace(training=data)))
            else:
                refuse_leakage(job, scored)
                for _, tuning in plan.tuning:
                    refuse_leakage(job, tuning, "tuned")
                if job.trainable and job.parameters["model"]:
                    note_unknown_speakers(scored)
                self._parts += [Part(job, *pair) for pair in plan.tuning] or [Part(job, scored)]
        trained = train_all([(job, fold.training) for job, fold in learners], pool)
        for job, (_, fold) in zip(trained, learners, strict=True):
            self._parts.append(Part(job, fold.scored, fold.tuning))
        self._tuning: dict[str, Tuning] = {}
        if plan.goal:
            on = f"{setup.folds} folds by speaker" if setup.folds else "the dev split"
            self._parts, self._tuning = tune_all(self._parts, plan.goal, on, pool)

    def run(
        self, conditions: list[Condition | None]
    ) -> list[list[tuple[SegmenterInfo, dict[str, Prediction]]]]:
        """For each condition and each job, its description and its predictions by recording."""
        jobs = defaultdict(list)
        for job, part, _ in self._parts:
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
        ran = [each for each, *_ in self._parts if each.name == job.name and not each.error]
        parameters, training_data = job.parameters, [job.training_data]
        if ran and ran[0].model:
            model = read_model(ran[0].model, job.segmenter)
            trained = job.training_parameters & model.parameters.keys()
            parameters = parameters | {key: model.parameters[key] for key in trained}
            training_data = model.training_data
            if self._setup.trains and (folds := self._setup.folds):
                training_data = [f"{folds} folds by speaker; the first learnt from", *training_data]
        weights = [each.weights for each in ran]
        if not (job.trainable and self._setup.trains):
            weights = weights[:1]  # the same in every fold
        tuning = self._tuning.get(job.name)
        failed = sorted((id_, p.error) for id_, p in predictions.items() if p.error)
        return SegmenterInfo(
            name=job.name + TUNED * bool(tuning),
            tuning=tuning,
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


def refuse_leakage(job: Job, dataset: Dataset, use: str = "scored") -> None:
    """Raise an InputError if the job's model learnt from this audio or these speakers."""
    if job.trainable and not job.error:
        model = read_model(require_model(job.model, job.segmenter), job.segmenter)
        model.trained_on.refuse(dataset, job.name, use)


def _with_paths(values: dict[str, Any]) -> dict[str, Any]:
    return {key: as_path(value) or value for key, value in values.items()}
