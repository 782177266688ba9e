"""Supervised training on augmented excerpts, then self-training on confident frames."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np

import breathbench
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from breathbench_plugins.breathgru_plus.augmentation.batches import Batches
from breathbench_plugins.breathgru_plus.augmentation.sources import Source
from breathbench_plugins.breathgru_plus.inference import bands_of, listen
from breathbench_plugins.breathgru_plus.network import KeptCoughs, build
from breathbench_plugins.neural.decoder import Duration
from breathbench_plugins.neural.model import LABELS, Model, Settings, save_model
from breathbench_plugins.neural.optimiser import optimise, seeded, step_count
from breathbench_plugins.neural.spectrum import HOP, STEP, Frames
from breathbench_plugins.neural.store import temporary_store
from breathbench_plugins.neural.targets import (
    ANY,
    BACKGROUND,
    BREATH,
    COUGH,
    Targets,
    fit_durations,
    frame_targets,
    require_labels,
    unannotated,
)

_BANDS = 64
_CONFIDENT = 0.9


def fit(options: BreathGRUPlus, training: breathbench.Training, folder: Path) -> None:
    if training.start:
        start = Model(training.start, options.name)
        network, settings = start.restore(build), start.settings
        rest = BACKGROUND | unannotated(training)
    else:
        with seeded(training.seed, 0):
            network = build(_BANDS)
        settings = Settings(options.name, {"bands": _BANDS}, [Duration()] * len(LABELS))
        # Pasted breaths can teach that class without labels, but nothing can teach speech.
        rest = BACKGROUND | unannotated(training) & BREATH
    original = deepcopy(network)
    if isinstance(network, KeptCoughs):
        original, network = network.original, network.adapted
    bands = bands_of(settings.architecture)
    # To a three-class model, a cough is what unlabelled time is.
    cough = COUGH if len(settings.durations) == len(LABELS) else 0
    rooms = breathbench.load_dataset(options.rooms).recordings if options.rooms else ()
    echoes = [breathbench.read_audio(room.audio) for room in rooms]

    def learn(stage: int, sources: Sequence[Source], epochs: float, title: str) -> None:
        batches = Batches(sources, echoes, options.augment, bands)
        frames = epochs * sum(len(source.targets) for source in sources)
        with seeded(training.seed, stage, training.device) as random:
            optimise(
                network,
                lambda: batches.draw(random, options.batch / HOP),
                steps=step_count(frames, options.batch / HOP),
                rate=options.learning_rate / (3 if training.start or stage > 1 else 1),
                device=training.device,
                description=title,
                muon=True,
                bfloat16=options.bfloat16,
            )

    with temporary_store() as store:
        labelled = []
        for example in breathbench.progress(training.labelled, "Reading"):
            samples = store.add(example.read())
            targets = frame_targets(example.segments, 1 + len(samples) // STEP, rest, cough)
            labelled.append(Source.measure(samples, targets))
        require_labels((source.targets for source in labelled), options.name)
        learn(1, labelled, options.epochs, "Supervised")
        wanted = training.unlabelled if options.rounds else ()
        unlabelled = [store.add(e.read()) for e in breathbench.progress(wanted, "Reading")]
        for number in range(1, options.rounds + 1 if unlabelled else 0):
            guessed = [
                Source.measure(x, _confident(listen(network.posteriors, bands, [x[:]])[0]))
                for x in breathbench.progress(unlabelled, "Pseudo-labelling")
            ]
            learn(1 + number, labelled + guessed, options.epochs / 3, f"Round {number}")
    durations = fit_durations((source.targets for source in labelled), settings.durations)
    architecture = {"bands": bands} if cough else {}
    if training.start and cough and not any((s.targets == COUGH).any() for s in labelled):
        network, architecture["kept_coughs"] = KeptCoughs(network, original), True
    save_model(folder, network, Settings(options.name, architecture, durations))


def _confident(posteriors: Frames) -> Targets:
    sure = posteriors.max(axis=1) >= _CONFIDENT
    return np.where(sure, 1 << posteriors.argmax(axis=1), ANY).astype(np.uint8)
