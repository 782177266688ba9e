"""Training inside a run: which model learns from what, and is scored on what."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from breathbench.core.errors import InputError
from breathbench.core.messages import progress
from breathbench.dataset.model import TRAIN, Dataset
from breathbench.dataset.splits import note_unknown_speakers, speaker_folds, training_part
from breathbench.dataset.training_data import TrainingSet, describe
from breathbench.execution.code_identity import environment
from breathbench.execution.in_worker import checked_device
from breathbench.execution.jobs import Job, inspect_job
from breathbench.execution.pool import Pool
from breathbench.files import cache
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import digest, file_digest
from breathbench.plugins.worker import Worker
from breathbench.workflows.train import TrainingData, fit


class Fold(NamedTuple):
    training: TrainingData
    scored: Dataset


def plan_folds(
    whole: Dataset, scored: Dataset, unlabelled: Dataset | None, folds: int | None, seed: int
) -> list[Fold]:
    """With `folds`, cross-validation by speaker; without, the one fold that the splits give."""
    extra = [training_part(unlabelled)] if unlabelled else []
    if folds is None:
        if TRAIN not in whole.splits:
            raise InputError(
                f"--train needs a {TRAIN} split, and {whole.name} has none. Add a split column to "
                "manifest.csv, or cross-validate with --folds K."
            )
        plan = [Fold(TrainingData(whole.split(TRAIN), extra), scored)]
    else:
        spare = [r for r in whole.recordings if r.reference is None and r.split == TRAIN]
        pool = whole.only([*scored.recordings, *spare])
        parts = speaker_folds(scored, folds, seed)
        plan = [
            Fold(TrainingData(_apart(pool, p), [_apart(d, p) for d in extra]), p) for p in parts
        ]
    note_unknown_speakers(whole, *extra)
    return plan


def train_all(wanted: list[tuple[Job, TrainingData]], pool: Pool) -> list[Job]:
    """Each job with a model that learnt from its data, or with an error. Models are cached."""
    if not wanted:
        return []
    device = pool.first.call(checked_device, pool.options["device"])
    setting = digest(environment(), device)
    folders = [cache.cache_folder("models") / _key(job, data, setting) for job, data in wanted]
    models = dict(zip(folders, wanted, strict=True))

    def train(worker: Worker, folder: Path) -> str | None:
        job, data = models[folder]
        reuse = pool.options["cache"] and job.cacheable and folder.is_dir()
        if reuse and cache.fetch("trained", folder.name, str) == file_digest(folder):
            return None
        try:
            fit(worker, job, data, OutputFolder(folder, overwrite=True), device)
        except InputError as error:
            if isinstance(error, OSError):  # the disk's fault, not the plugin's
                raise
            return f"training failed: {error}"
        cache.store("trained", folder.name, file_digest(folder))
        return None

    errors = dict(progress(pool.map(train, list(models)), "Training", len(models)))
    return [
        inspect_job(replace(job, given=job.given | {"model": f}, error=errors[f]), pool.first)
        for (job, _), f in zip(wanted, folders, strict=True)
    ]


def _key(job: Job, data: TrainingData, setting: str) -> str:
    datasets = (data.dataset, *data.unlabelled)
    cards = [(d.corpus, d.annotated, describe(d, labelled=True)) for d in datasets]
    recordings = [[(r.fingerprint, r.speaker, r.reference) for r in d.recordings] for d in datasets]
    return digest(job.key, setting, cards, recordings, bool(data.start))


def _apart(dataset: Dataset, scored: Dataset) -> Dataset:
    """Without the scored speakers and audio."""
    held_out = TrainingSet.of([scored])
    return dataset.only(r for r in dataset.recordings if not held_out.holds(dataset, r))
