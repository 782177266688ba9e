"""Fitting a segmenter, and recording what it learnt from."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

from breathbench.audio.reading import read_audio
from breathbench.core.errors import InputError, PluginError
from breathbench.core.parameters import shown
from breathbench.core.requirements import require
from breathbench.core.segmenter import Example, Segmenter, Training, require_model
from breathbench.dataset.dataset import Dataset, Recording
from breathbench.dataset.loading import as_dataset, as_unlabelled
from breathbench.dataset.splits import note_unknown_speakers, training_part
from breathbench.dataset.training_data import (
    MODEL_FILE,
    ModelInfo,
    TrainingSet,
    describe,
    model_destination,
    read_model,
)
from breathbench.execution import in_worker
from breathbench.execution.code_identity import environment, versions
from breathbench.execution.jobs import Job, inspect_job
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import Pool, open_pool
from breathbench.execution.selection import Selection
from breathbench.files import cache
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import atomic_write, digest, file_digest, to_json
from breathbench.plugins.worker import Worker


@dataclass(frozen=True)
class TrainingData:
    """All that one model learns from."""

    # Its recordings without labels are learnt from as unlabelled.
    dataset: Dataset
    unlabelled: Sequence[Dataset] = ()
    # Data that shaped the labels or the augmentation without being an example.
    indirect: Sequence[Dataset] = ()
    start: Path | None = None

    def checked(self, job: Job, adapt: bool) -> "TrainingData":
        """With the model that the job goes on from, if any. Refuses a job that cannot learn."""
        start = self.start
        # A model that is named for training can only be meant as its start.
        if not start and (adapt or job.parameters["model"]):
            start = require_model(job.model, job.segmenter).absolute()
        require(f"Training {job.segmenter}", job.training_requires)
        if start and not job.adaptable:
            raise InputError(f"{job.segmenter} cannot go on from a model. Train it from scratch.")
        if job.needs_labels and not any(r.reference for r in self.dataset.recordings):
            raise InputError(
                f"{job.segmenter} learns from labels, and the recordings to train on in "
                f"{self.dataset.name} have none. Add label files with the same stems as the audio."
            )
        return replace(self, start=start)

    def hashes(self, name: str) -> TrainingSet:
        earlier = read_model(self.start, name).trained_on if self.start else TrainingSet()
        return earlier | TrainingSet.of([self.dataset, *self.unlabelled, *self.indirect])


def train(
    dataset: Dataset | str | Path,
    segmenter: str | Segmenter,
    *,
    out: str | Path,
    unlabelled: Dataset | str | Path | None = None,
    split: str | None = None,
    adapt: bool = False,
    start: str | Path | None = None,
    seed: int = 0,
    indirect: Sequence[Dataset] = (),
    notes: str = "",
    **keywords: Unpack[ExecutionOptions],
) -> Path:
    """Fit a segmenter and write its model folder, which `-s NAME:model=FOLDER` then loads.

    It learns from the `train` split where there are splits. `adapt` goes on from the shipped
    weights, and `start` from a model folder. `indirect` is data that shaped the model in other
    ways, such as added noise, and that it must never be scored on. Of the execution options,
    `plugins`, `timeout` and `device` apply. Without a `device`, it takes a GPU if there is one.
    """
    out = Path(out).expanduser()
    with open_pool(keywords) as pool:
        selection = Selection(pool, seed=seed, training=True)
        job = selection.one(segmenter)
        if not job.trainable:
            able = ", ".join(n for n, s in selection.registry.segmenters.items() if s.trainable)
            raise InputError(f"{job.segmenter} has nothing to train. These do: {able}.")
        destination = model_destination(out, job.segmenter)
        whole = as_dataset(dataset)
        extra = [training_part(as_unlabelled(unlabelled, whole))] if unlabelled else []
    part = training_part(whole, split)
    note_unknown_speakers(part, *extra)
    start = Path(start).expanduser() if start else None
    data = TrainingData(part, extra, indirect, start).checked(job, adapt)
    # Small networks gain nothing from more than one thread, and crawl on a busy machine.
    with closing(Worker(pool.first.timeout, os.environ.get("OMP_NUM_THREADS", "1"))) as worker:
        device = worker.call(in_worker.checked_device, pool.options["device"])
        fit(worker, job, data, destination, device, notes)
    return out


def train_all(wanted: list[tuple[Job, TrainingData]], pool: Pool) -> list[Job]:
    """Each job with a model that learnt from its data, or with an error. Models are cached."""
    if not wanted:
        return []
    device = pool.first.call(in_worker.checked_device, pool.options["device"])
    setting = digest(environment(), device)
    folders = [cache.cache_folder("models") / _key(job, data, setting) for job, data in wanted]
    models = dict(zip(folders, wanted, strict=True))

    def train_one(worker: Worker, folder: Path) -> str | None:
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

    errors = dict(pool.map(train_one, list(models), "Training"))
    return [
        inspect_job(replace(job, given=job.given | {"model": f}, error=errors[f]), pool.first)
        for (job, _), f in zip(wanted, folders, strict=True)
    ]


def _key(job: Job, data: TrainingData, setting: str) -> str:
    datasets = (data.dataset, *data.unlabelled)
    cards = [(d.corpus, d.annotated, describe(d, labelled=True)) for d in datasets]
    recordings = [[(r.fingerprint, r.speaker, r.reference) for r in d.recordings] for d in datasets]
    return digest(job.key, setting, cards, recordings, bool(data.start))


def fit(
    worker: Worker, job: Job, data: TrainingData, out: OutputFolder, device: str, notes: str = ""
) -> None:
    """Train in `worker`, which gets its timeout for each recording, and save the model."""

    def example(recording: Recording, labelled: bool) -> Example:
        read = partial(read_audio, recording.audio, job.sample_rate, channel=recording.channel)
        return Example(read, recording.duration, (recording.reference or ()) if labelled else ())

    own = data.dataset.recordings
    labelled = [example(r, True) for r in own if r.reference is not None]
    unlabelled = [example(r, False) for r in own if r.reference is None]
    unlabelled += [example(r, False) for dataset in data.unlabelled for r in dataset.recordings]
    training = Training(labelled, unlabelled, data.dataset.annotated, job.seed, device, data.start)
    info = ModelInfo(
        segmenter=job.segmenter,
        parameters={name: shown(v) for name, v in job.parameters.items() if name != "model"},
        seed=job.seed,
        training_data=[
            *(read_model(data.start, job.segmenter).training_data if data.start else ()),
            describe(data.dataset, labelled=job.needs_labels),
            *(describe(d, labelled=False) for d in (*data.unlabelled, *data.indirect)),
        ],
        notes=notes,
        versions=versions(job.libraries),
        trained_on=data.hashes(job.segmenter),
    )
    timeout = worker.allowance(len(labelled + unlabelled))
    with out.replacing(remove=out.recorded) as folder:
        try:
            worker.call(in_worker.fit, job, training, folder, timeout=timeout)
        except PluginError as error:
            raise PluginError(f"{job.segmenter} {error}") from None
        atomic_write(folder / MODEL_FILE, to_json(info, repr))
