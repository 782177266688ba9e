"""Supervised training on augmented excerpts, then self-training on confident frames."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import breathbench
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from breathbench_plugins.breathgru_plus.augmentation.scenes import Scenes
from breathbench_plugins.breathgru_plus.augmentation.sources import Source
from breathbench_plugins.breathgru_plus.features import BANDS, features
from breathbench_plugins.breathgru_plus.inference import WINDOW, listen
from breathbench_plugins.breathgru_plus.network import ConvGRU
from breathbench_plugins.neural.decoder import Duration
from breathbench_plugins.neural.model import LABELS, Model, Settings, save_model
from breathbench_plugins.neural.optimiser import Excerpt, optimise, seeded, step_count
from breathbench_plugins.neural.spectrum import HOP, STEP, Frames, mel_power
from breathbench_plugins.neural.store import temporary_store
from breathbench_plugins.neural.targets import (
    ANY,
    BACKGROUND,
    BREATH,
    Targets,
    fit_durations,
    frame_targets,
    require_labels,
    unannotated,
)

# Frames in an excerpt. A few sizes, so that torch can reuse its convolution plans.
_LENGTHS = (60, 120, *range(200, round(WINDOW / HOP) + 1, 100))
# The loss of a false alarm in an excerpt of noise alone, against that of any other error.
_NOISE_WEIGHT = 4
_CONFIDENT = 0.9


def fit(options: BreathGRUPlus, training: breathbench.Training, folder: Path) -> None:
    if training.start:
        start = Model(training.start, options.name)
        network, durations = start.restore(ConvGRU), start.settings.durations
        rest = BACKGROUND | unannotated(training)
    else:
        with seeded(training.seed, 0):
            network, durations = ConvGRU(), [Duration()] * len(LABELS)
        # Pasted breaths can teach that class without labels, but nothing can teach speech.
        rest = BACKGROUND | unannotated(training) & BREATH

    def learn(stage: int, sources: Sequence[Source], epochs: float, title: str) -> None:
        scenes = Scenes(sources, options.augment)
        frames = epochs * sum(len(source.targets) for source in sources)
        with seeded(training.seed, stage, training.device) as random:
            optimise(
                network,
                lambda: _batch(scenes, random, options.batch / HOP),
                steps=step_count(frames, options.batch / HOP),
                rate=options.learning_rate / (3 if training.start or stage > 1 else 1),
                device=training.device,
                description=title,
            )

    with temporary_store() as store:
        labelled = []
        for example in breathbench.progress(training.labelled, "Reading"):
            samples = store.add(example.read())
            targets = frame_targets(example.segments, 1 + len(samples) // STEP, rest)
            labelled.append(Source.measure(samples, targets))
        require_labels((source.targets for source in labelled), options.name)
        learn(1, labelled, options.epochs, "Supervised")
        wanted = training.unlabelled if options.rounds else ()
        unlabelled = [store.add(e.read()) for e in breathbench.progress(wanted, "Reading")]
        for number in range(1, options.rounds + 1 if unlabelled else 0):
            guessed = [
                Source.measure(samples, _confident(listen(network.posteriors, [samples[:]])[0]))
                for samples in breathbench.progress(unlabelled, "Pseudo-labelling")
            ]
            learn(1 + number, labelled + guessed, options.epochs / 3, f"Round {number}")
    durations = fit_durations((source.targets for source in labelled), durations)
    save_model(folder, network, Settings(options.name, {}, durations))


def _batch(scenes: Scenes, random: np.random.Generator, total: float) -> list[Excerpt]:
    frames, excerpts = int(random.choice(_LENGTHS)), []
    for _ in range(math.ceil(total / frames)):
        sound, targets = scenes.draw(random, frames)
        weights = np.full(frames, _NOISE_WEIGHT if (targets == BACKGROUND).all() else 1, np.float32)
        excerpts.append(Excerpt(features(mel_power(sound, BANDS)[None, :-1])[0], targets, weights))
    return excerpts


def _confident(posteriors: Frames) -> Targets:
    sure = posteriors.max(axis=1) >= _CONFIDENT
    return np.where(sure, 1 << posteriors.argmax(axis=1), ANY).astype(np.uint8)
