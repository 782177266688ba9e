"""Which recordings a run learns from, tunes on and scores."""

from typing import NamedTuple

from breathbench.core.errors import InputError
from breathbench.dataset.dataset import TRAIN, Dataset
from breathbench.dataset.splits import (
    DEV,
    note_unknown_speakers,
    speaker_folds,
    training_part,
    tuning_part,
)
from breathbench.dataset.training_data import TrainingSet
from breathbench.execution.jobs import Job
from breathbench.results.result import Setup
from breathbench.workflows.train import TrainingData


class Fold(NamedTuple):
    """Recordings that are scored, and any that choose the settings for them."""

    scored: Dataset
    tuning: Dataset | None = None


# A job with the fold that it is to segment. Each fold may get its own model and settings.
Part = tuple[Job, Fold]


def plain_folds(whole: Dataset, scored: Dataset, setup: Setup) -> list[Fold]:
    """The folds of a segmenter that the run does not train. Only tuning needs more than one."""
    if not setup.tune:
        return [Fold(scored)]
    if setup.folds is not None:
        return [Fold(p, _others(scored, p)) for p in speaker_folds(scored, setup.folds, setup.seed)]
    if not set(DEV) & set(whole.splits) or set(DEV) & set(scored.splits):
        raise InputError(
            f"--tune chooses settings on recordings that it does not score, and {whole.name} has "
            "no dev split apart from those. Add --folds K to cross-validate by speaker, or give "
            "some speakers the split dev in manifest.csv and the others test."
        )
    TrainingSet.of([dev := tuning_part(whole)]).refuse(scored, "A segmenter", learnt="tuned")
    if not setup.trains:
        note_unknown_speakers(whole)
    return [Fold(scored, dev)]


def training_folds(
    whole: Dataset, scored: Dataset, unlabelled: Dataset | None, setup: Setup
) -> list[tuple[Fold, TrainingData]]:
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
        plan = [(Fold(scored, dev), TrainingData(whole.split(TRAIN), extra))]
    elif setup.tune and setup.folds < 3:
        raise InputError("To train, tune and score on different speakers takes --folds 3 or more.")
    else:
        spare = [r for r in whole.recordings if r.reference is None and r.split == TRAIN]
        usable = whole.only([*scored.recordings, *spare])
        parts, plan = speaker_folds(scored, setup.folds, setup.seed), []
        for part, following in zip(parts, [*parts[1:], parts[0]], strict=True):
            held = [part, following] if setup.tune else [part]
            data = TrainingData(_apart(usable, *held), [_apart(d, *held) for d in extra])
            plan.append((Fold(part, _others(following, part) if setup.tune else None), data))
    note_unknown_speakers(whole, *extra)
    return plan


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
