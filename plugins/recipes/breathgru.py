"""The shipped breathgru, and the degraded copies that it learns from."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

import breathbench
from breathbench import SAMPLE_RATE, Dataset, Segment
from breathbench_plugins.breathgru import BreathGRU
from breathbench_plugins.breathgru_plus.augmentation.noises import gusts
from breathbench_plugins.breathgru_plus.augmentation.signals import Random, faded, rms
from recipes import data

SEGMENTER = BreathGRU(epochs=3.5, batch=32, learning_rate=0.005)

_UNLABELLED = ("more-speech/speechocean762", "more-speech/fleurs")


def train(folder: Path, work: Path, out: Path) -> None:
    """Train breathgru as it ships."""
    parts = data.labelled(folder, work)
    labelled, unlabelled = training_sets(parts, work)
    breathbench.train(
        labelled,
        SEGMENTER,
        out=out,
        unlabelled=unlabelled,
        device="cpu",
        indirect=[part for name, part in parts.items() if name != "coughs"],
        notes="All labels are model-labelled. No person made or checked them.",
    )


def training_sets(parts: dict[str, Dataset], work: Path) -> tuple[Dataset, Dataset]:
    """The audio with labels, and the audio that gets pseudo-labels."""
    # Not `coughs`: with so many of them called speech, loud breaths were called speech too.
    books, phones, splices = (
        parts[name] for name in ("librispeech-train", "coswara-train", "coswara-spliced")
    )
    breathing = phones.only(r for r in phones.recordings if "breathing" in r.audio.stem)
    noises = [r.audio for name in data.NOISES for r in parts[name].recordings]
    random = Random(np.random.PCG64(0))
    # Real breathing is scarce beside speech, so it is copied three times.
    sources = (books.only(books.recordings[::3]), splices, phones, breathing, breathing)
    copies = [
        _degraded(source, work / f"degraded-{number}", noises, random)
        for number, source in enumerate(sources)
    ]
    return (
        data.joined([books, phones, splices, *copies]),
        data.joined([parts[name] for name in _UNLABELLED]),
    )


def _degraded(dataset: Dataset, folder: Path, noises: list[Path], random: Random) -> Dataset:
    """Each recording at another speed and in noise, at times with wind, an echo or at 8 kHz."""
    folder.mkdir(parents=True, exist_ok=True)
    copies = []
    for number, recording in enumerate(dataset.recordings):
        condition = breathbench.Condition(
            snr=random.uniform(18, 60),
            noise=noises[random.integers(len(noises))] if random.random() < 0.7 else None,
            reverb=random.uniform(0.1, 0.5) if random.random() < 0.25 else None,
            rate=8000 if random.random() < 0.15 else None,
        )
        stretch = random.uniform(0.85, 1.2)
        samples = soxr.resample(breathbench.read_audio(recording.audio), 1, stretch)
        labels = [Segment(a * stretch, b * stretch, c) for a, b, c in recording.reference or ()]
        if random.random() < 0.25:
            _blow(samples, labels, random)
        samples = breathbench.degrade(samples, condition, seed=int(random.integers(2**32)))
        file = folder / f"{number}.wav"
        soundfile.write(file, samples, SAMPLE_RATE, "FLOAT")
        copy = replace(recording, id=f"{folder.name}/{number}", audio=file, reference=tuple(labels))
        copies.append(replace(copy, duration=len(samples) / SAMPLE_RATE))
    card = replace(dataset.card, name=f"degraded {dataset.name}")
    return replace(dataset, recordings=tuple(copies), card=card)


def _blow(samples: breathbench.Samples, labels: list[Segment], random: Random) -> None:
    """Let half of the long breaths blow on the microphone."""
    for start, end, label in labels:
        if label == breathbench.BREATH and end - start > 0.35 and random.random() < 0.5:
            breath = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
            wind = faded(gusts(random, len(breath), random.uniform(80, 600)), SAMPLE_RATE // 10)
            breath += wind * rms(breath) * random.gain(0, 18)
