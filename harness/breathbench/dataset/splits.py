"""Which recordings are scored and which are learnt from."""

import random
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.dataset.dataset import TEST, TRAIN, Dataset
from breathbench.dataset.manifest import split_of_folder

DEV = ("dev", "development", "val", "valid", "validation")


def folder_splits(files: Iterable[Path], root: Path) -> dict[Path, str | None]:
    """Splits from folders such as `train` and `test`. A `test` folder alone is just a name."""
    splits = {}
    for file in files:
        folders = file.parent.parts[len(root.parts) :] if file.is_relative_to(root) else ()
        splits[file] = next(filter(None, map(split_of_folder, folders)), None)
    names = set(filter(None, splits.values()))
    return splits if TRAIN in names or len(names) > 1 else {}


def scored_part(
    dataset: Dataset, split: str | None, *, folds: bool = False, tune: bool = False
) -> Dataset:
    """The named split, else `test`, else all but `train`. Folds take all that is labelled.

    With `tune`, that last choice leaves out the dev split too.
    """
    if split:
        part = dataset.split(split.lower())
    elif folds:
        part = dataset.only(
            r for r in dataset.recordings if r.reference is not None or r.split != TRAIN
        )
    elif TEST in dataset.splits:
        part = dataset.split(TEST)
    else:
        learnt = (TRAIN, *DEV) if tune else (TRAIN,)
        others = [r for r in dataset.recordings if r.split not in learnt]
        part = dataset.only(others or dataset.recordings)
    return _labelled(part)


def tuning_part(dataset: Dataset, split: str | None = None) -> Dataset:
    """The named split, else the dev split, else all that is labelled outside `test`."""
    if split:
        return _labelled(dataset.split(split.lower()))
    if dev := [r for r in dataset.recordings if r.split in DEV]:
        return _labelled(dataset.only(dev))
    if rest := [r for r in dataset.recordings if r.split != TEST]:
        return _labelled(dataset.only([r for r in rest if r.reference is not None] or rest))
    raise InputError(
        f"{dataset.name} has only a {TEST} split, and settings chosen on it would flatter its "
        f"scores. Add a dev split, use `run --tune --folds K`, or insist with --split {TEST}."
    )


def _labelled(part: Dataset) -> Dataset:
    if missing := [r.audio.name for r in part.recordings if r.reference is None]:
        raise InputError(
            f"{part.name}: no labels for {listing(missing)}. Add a label file with the same "
            "stem (an empty one if there is nothing to mark), or move the audio out. To cut "
            "unlabelled audio, use `breathbench segment`."
        )
    return part


def training_part(dataset: Dataset, split: str | None = None) -> Dataset:
    """The named split, else `train`, else the whole of a dataset that has no splits."""
    if split or TRAIN in dataset.splits:
        note_part("Training on", part := dataset.split((split or TRAIN).lower()), dataset)
        return part
    if dataset.splits:
        raise InputError(
            f"{dataset.name} has no {TRAIN} split, only {listing(dataset.splits)}. "
            f"Put the recordings to learn from in a {TRAIN} folder, or write {TRAIN} in the split "
            "column of manifest.csv."
        )
    return dataset


def note_part(doing: str, part: Dataset, dataset: Dataset) -> None:
    if len(part.recordings) < len(dataset.recordings):
        note(
            f"{doing} {len(part.recordings)} of the {len(dataset.recordings)} recordings of "
            f"{dataset.name} (split {listing(part.splits) or 'not given'})."
        )


def note_unknown_speakers(*datasets: Dataset) -> None:
    for dataset in datasets:
        if not all(recording.speaker for recording in dataset.recordings):
            note(
                f"{dataset.name} lacks speaker ids, so only identical audio can be kept from being "
                "both learnt and scored. Add a speaker column to manifest.csv, or pass --speakers."
            )


def speaker_folds(dataset: Dataset, count: int, seed: int) -> list[Dataset]:
    """Parts of about equal length, with each speaker in only one."""
    if anonymous := [r.id for r in dataset.recordings if not r.speaker]:
        raise InputError(
            f"--folds keeps each speaker on one side, and {dataset.name} has no speaker id for "
            f"{listing(anonymous, 3)}. Add a speaker column to manifest.csv, or pass "
            '--speakers folder, or a file name pattern such as --speakers "{speaker}_*".'
        )
    seconds: dict[str, float] = defaultdict(float)
    for recording in dataset.recordings:
        seconds[recording.person] += recording.duration
    if not 2 <= count <= len(seconds):
        raise InputError(
            f"--folds {count}: it takes at least 2, and no more than the speakers of "
            f"{dataset.name} ({len(seconds)})."
        )
    people = sorted(seconds)
    random.Random(seed).shuffle(people)
    folds: list[list[str]] = [[] for _ in range(count)]
    for person in people:
        min(folds, key=lambda fold: (sum(seconds[p] for p in fold), len(fold))).append(person)
    return [dataset.only(r for r in dataset.recordings if r.person in fold) for fold in folds]
