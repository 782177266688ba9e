"""LibriSpeech audio as datasets with model-made labels."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

import breathbench
from breathbench_plugins.neural.model import LABELS
from breathbench_plugins.neural.spectrum import HOP, RATE, STEP
from recipes.pauses import find_pauses

# What a frame can be called.
SPEECH, BREATH, BACKGROUND, IGNORE = range(4)

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

Labeller = Callable[[breathbench.Samples], Iterable[breathbench.Segment]]


def librispeech(folder: Path) -> breathbench.Dataset:
    """The corpus's name lets breathbench refuse to score a model on these readers."""
    card = breathbench.Card(name="librispeech-train", corpus="librispeech", licence="CC BY 4.0")
    return replace(breathbench.load_dataset(folder), card=card)


def labelled(dataset: breathbench.Dataset, labeller: Labeller, by: str) -> breathbench.Dataset:
    recordings = tuple(
        replace(recording, reference=tuple(labeller(breathbench.read_audio(recording.audio))))
        for recording in breathbench.progress(dataset.recordings, "Labelling")
    )
    card = replace(dataset.card, labelled_by=f"model-labelled: {by}")
    return replace(dataset, recordings=recordings, card=card)


def two_parts(folder: Path) -> tuple[breathbench.Dataset, breathbench.Dataset]:
    """The train-clean-100 readers with first labels, and the other readers without."""
    whole = librispeech(folder)
    clean = [
        r for r in whole.recordings if r.columns.get("librispeech_subset") == "train-clean-100"
    ]
    if not clean:
        raise breathbench.InputError(
            f"{folder}: manifest.csv needs a librispeech_subset column, with some train-clean-100."
        )
    return (
        labelled(whole.only(clean), whole_pauses, "Silero's pauses and a rule for breath noise"),
        whole.only(recording for recording in whole.recordings if recording not in clean),
    )


def whole_pauses(samples: breathbench.Samples) -> list[breathbench.Segment]:
    """A breath takes its whole pause, since two classes leave nothing else to call the rest."""
    frames = unbroken_speech(samples)
    for pause in find_pauses(samples):
        kind = BREATH if pause.breath else BACKGROUND if pause.sure else IGNORE
        frames[pause.start : pause.stop] = kind
    return as_segments(frames, samples)


def unbroken_speech(samples: breathbench.Samples) -> NDArray[np.intp]:
    return np.full(1 + len(samples) // STEP, SPEECH)


def as_segments(
    frames: NDArray[np.intp], samples: breathbench.Samples
) -> list[breathbench.Segment]:
    labels = (*LABELS, breathbench.IGNORE)
    return breathbench.segments_from_frames(frames, labels, hop=HOP, duration=len(samples) / RATE)
