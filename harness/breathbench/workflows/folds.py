"""Which recordings a run learns from, tunes on and scores, and the training itself."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from breathbench.core.errors import InputError
from breathbench.core.messages import progress
from breathbench.dataset.model import TRAIN, Dataset
from breathbench.dataset.splits import (
    DEV,
    note_unknown_speakers,
    speaker_folds,
    training_part,
    tuning_part,
)
from breathbench.dataset.training_data import TrainingSet, describe
from breathbench.execution.code_identity import environment
from breathbench.execution.in_worker import checked_device
from breathbench.execution.jobs import Job, inspect_job
from breathbench.execution.pool import Pool
from breathbench.files import cache
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import digest, file_digest
from breathbench.plugins.worker import Worker
from breathbench.results.model import Setup
from breathbench.workflows.train import TrainingData, fit


class Fold(NamedTuple):
    training: TrainingData
    scored: Dataset
    tuning: Dataset | None = None


def plan_folds(
    whole: Dataset, scored: Dataset, unlabelled: Dataset | None, setup: Setup
) -> list[Fold]:
    """With folds, cross-validation by speaker; without, the one fold that the splits give.

    A model that is to be tuned learns neither from what it is scored on nor from what tunes it,
    which is the next fold or the dev split.
    """
    extra = [training_part(unlabelled)] if unlabelled else []
    if setup.folds is None:
        if TRAIN not in whole.splits:
            raise InputError(
                f"--train needs a {TRAIN} split, and {whole.name} has none. Add a split column to "
                "manifest.csv, or cross-validate with --folds K."
            )
        dev = tuning_part(whole) if setup.tune else None
        plan = [Fold(TrainingData(whole.split(TRAIN), extra), scored, dev)]
    else:
        if setup.tune and setup.folds < 3:
            raise InputError(
                "To train, tune and score on different speakers takes --folds 3 or more."
            )
        spare = [r for r in whole.recordings if r.reference is None and r.split == TRAIN]
        pool = whole.only([*scored.recordings, *spare])
        parts, plan = speaker_folds(scored, setup.folds, setup.seed), []
        for part, following in zip(parts, [*parts[1:], parts[0]], strict=True):
            held = [part, following] if setup.tune else [part]
            data = TrainingData(_apart(pool, *held), [_apart(d, *held) for d in extra])
            plan.append(Fold(data, part, _others(following, part) if setup.tune else None))
    note_unknown_speakers(whole, *extra)
    return plan


def plan_tuning(whole: Dataset, scored: Dataset, setup: Setup) -> list[tuple[Dataset, Dataset]]:
    """Each part that is scored, with the recordings that tune a segmenter that does not train."""
    if setup.folds is not None:
        return [(p, _others(scored, p)) for p in speaker_folds(scored, setup.folds, setup.seed)]
    if not set(DEV) & set(whole.splits) or set(DEV) & set(scored.splits):
        raise InputError(
            f"--tune chooses settings on recordings that it does not score, and {whole.name} has "
            "no dev split apart from those. Add --folds K to cross-validate by speaker, or give "
            "some speakers the split dev in manifest.csv and the others test."
        )
    TrainingSet.of([dev := tuning_part(whole)]).refuse(scored, "A segmenter", learnt="tuned")
    if not setup.trains:
        note_unknown_speakers(whole)
    return [(scored, dev)]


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


def _others(dataset: Dataset, scored: Dataset) -> Dataset:
    if not (others := _apart(dataset, scored)).recordings:
        raise InputError(
            f"The folds of {dataset.name} hold the same audio, so none can tune another."
        )
    return others


def _apart(dataset: Dataset, *held: Dataset) -> Dataset:
    """Without the speakers and the audio that are held out."""
    held_out = TrainingSet.of(held)
    return dataset.only(r for r in dataset.recordings if not held_out.holds(dataset, r))
