"""Training inside a run: which model learns from what, and is scored on what."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from breathbench.core.errors import InputError, explain
from breathbench.core.messages import progress
from breathbench.core.segmenter import TrainableSegmenter
from breathbench.dataset.model import TRAIN, Dataset
from breathbench.dataset.splits import note_unknown_speakers, speaker_folds, training_part
from breathbench.dataset.training_data import TrainingSet, describe
from breathbench.execution.jobs import Job
from breathbench.execution.reads import Reads, unchanged
from breathbench.execution.workers import Worker, WorkerError, Workers
from breathbench.files import cache
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import digest, file_digest
from breathbench.workflows.train import Course, fit


@dataclass(frozen=True)
class Fold:
    course: Course
    scored: Dataset


@dataclass(frozen=True, eq=False)
class Lesson:
    """One model to train."""

    job: Job
    fold: Fold

    @property
    def key(self) -> str:
        course = self.fold.course
        datasets = (course.dataset, *course.unlabelled)
        cards = [(d.corpus, d.annotated, describe(d, labelled=True)) for d in datasets]
        data = [[(r.fingerprint, r.speaker, r.reference) for r in d.recordings] for d in datasets]
        return digest(self.job.key, cards, data, bool(course.start))


class _Trained(NamedTuple):
    digest: str
    reads: dict[str, str]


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
        plan = [Fold(Course(whole.split(TRAIN), extra), scored)]
    else:
        spare = [r for r in whole.recordings if r.reference is None and r.split == TRAIN]
        pool = whole.only([*scored.recordings, *spare])
        parts = speaker_folds(scored, folds, seed)
        plan = [Fold(Course(_apart(pool, p), [_apart(d, p) for d in extra]), p) for p in parts]
    note_unknown_speakers(whole, *extra)
    return plan


def train_all(
    lessons: list[Lesson], workers: Workers, device: str | None, *, reuse: bool
) -> dict[Lesson, Path | str]:
    """Each lesson's model folder, in the cache, or the reason why there is none."""
    folders = {lesson: cache.cache_folder("models") / lesson.key for lesson in lessons}
    outcomes: dict[Lesson, Path | str] = dict(folders)
    missing = {f: lesson for lesson, f in folders.items() if not (reuse and _is_current(f))}
    finished = workers.map(partial(_train, device), list(missing.items()), local=True)
    for (folder, _), reads in progress(finished, "Training", len(missing)):
        if isinstance(reads, str):
            outcomes |= {each: f"training {reads}" for each in lessons if folders[each] == folder}
        else:
            cache.store("trained", folder.name, _Trained(file_digest(folder), reads))
    return outcomes


def _is_current(folder: Path) -> bool:
    known = cache.fetch("trained", folder.name, _Trained)
    if not (known and folder.is_dir()):
        return False
    return known.digest == file_digest(folder) and unchanged(known.reads)


def _apart(dataset: Dataset, scored: Dataset) -> Dataset:
    """Without the scored speakers and audio."""
    held_out = TrainingSet.of([scored])
    return dataset.only(r for r in dataset.recordings if not held_out.holds(dataset, r))


def _train(device: str | None, worker: Worker, item: tuple[Path, Lesson]) -> dict[str, str] | str:
    try:
        return worker.call(_fit, *item, device)
    except WorkerError as error:
        return str(error)


def _fit(folder: Path, lesson: Lesson, device: str | None) -> dict[str, str] | str:
    """The files that the plugin read, or the reason why it failed."""
    course, reads = lesson.fold.course, Reads()
    try:
        with reads.watch():
            segmenter = cast(TrainableSegmenter, lesson.job.segmenter())
            fit(segmenter, course, OutputFolder(folder, overwrite=True), lesson.job.seed, device)
    except BaseException as error:
        return f"failed: {explain(error)}"
    return reads.digests(
        r.audio for d in (course.dataset, *course.unlabelled) for r in d.recordings
    )
