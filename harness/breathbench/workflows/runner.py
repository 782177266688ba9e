"""Taking jobs through a dataset: checks for leakage, training and predictions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from breathbench.audio.conditions import Condition
from breathbench.core.names import TUNED
from breathbench.core.parameters import as_path
from breathbench.core.segmenter import require_model
from breathbench.dataset.dataset import Dataset
from breathbench.dataset.splits import note_unknown_speakers
from breathbench.dataset.training_data import read_model
from breathbench.execution.code_identity import versions
from breathbench.execution.dispatch import predict_all
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job
from breathbench.execution.pool import Pool
from breathbench.execution.prediction import Prediction
from breathbench.files.storage import digest
from breathbench.results.result import SegmenterInfo, Setup, Tuning
from breathbench.workflows.folds import Fold, Part
from breathbench.workflows.train import TrainingData, train_all

_FOLDERS = re.compile(r"""(?<![\w/.])(?:[A-Za-z]:)?[/\\](?:(?:(?!['":] )[^/\\])+[/\\]+)+""")


def ready_parts(
    jobs: list[Job],
    scored: Dataset,
    plain: list[Fold],
    training: list[tuple[Fold, TrainingData]],
    adapt: bool,
    pool: Pool,
) -> list[Part]:
    """Each job on each of its folds, trained if it is to be. Every refusal comes before that."""
    parts, learners, their_folds = [], [], []
    for job in jobs:
        if job.trainable and training and not job.error:
            for fold, data in training:
                data = data.checked(job, adapt)
                learnt = data.hashes(job.segmenter)
                learnt.refuse(fold.scored, job.segmenter)
                if fold.tuning:
                    learnt.refuse(fold.tuning, job.segmenter, "tuned")
                learners.append((job, data))
                their_folds.append(fold)
        else:
            refuse_leakage(job, scored)
            for fold in plain:
                if fold.tuning:
                    refuse_leakage(job, fold.tuning, "tuned")
                parts.append((job, fold))
            if job.trainable and job.parameters["model"]:
                note_unknown_speakers(scored)
    return [*parts, *zip(train_all(learners, pool), their_folds, strict=True)]


def predict_parts(
    parts: list[Part], conditions: Iterable[Condition | None], pool: Pool
) -> dict[tuple[Condition | None, str], dict[str, Prediction]]:
    """The predictions by condition and job name, and then by recording."""
    wanted = [
        (job, Clip.of(r, condition))
        for condition in conditions
        for job, fold in parts
        for r in fold.scored.recordings
    ]
    found: dict[tuple[Condition | None, str], dict[str, Prediction]] = defaultdict(dict)
    for job, clip, prediction in predict_all(wanted, pool):
        found[clip.condition, job.name][clip.id] = prediction
    return found


def describe_job(
    job: Job, parts: list[Part], setup: Setup, tuning: Tuning | None, found: dict[str, Prediction]
) -> SegmenterInfo:
    """What a result records of a job, with the models that its parts were given."""
    ran = [each for each, _ in parts if each.name == job.name and not each.error]
    parameters, training_data = job.parameters, [job.training_data]
    if ran and ran[0].model:
        model = read_model(ran[0].model, job.segmenter)
        trained = job.training_parameters & model.parameters.keys()
        parameters = parameters | {key: model.parameters[key] for key in trained}
        training_data = model.training_data
        if setup.trains and (folds := setup.folds):
            training_data = [f"{folds} folds by speaker; the first learnt from", *training_data]
    weights = [each.weights for each in ran]
    if not (job.trainable and setup.trains):
        weights = weights[:1]  # the same in every fold
    failed = sorted((id_, p.error) for id_, p in found.items() if p.error)
    return SegmenterInfo(
        name=job.name + TUNED if tuning else job.name,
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
