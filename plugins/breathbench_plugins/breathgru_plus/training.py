"""Supervised training on augmented excerpts, then self-training on confident frames."""

from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np

import breathbench
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from breathbench_plugins.breathgru_plus.augmentation.batches import Batches
from breathbench_plugins.breathgru_plus.augmentation.sources import Source
from breathbench_plugins.breathgru_plus.inference import bands_of, listen
from breathbench_plugins.breathgru_plus.network import KeptCoughs, build
from breathbench_plugins.neural import corpus
from breathbench_plugins.neural.decoder import Duration
from breathbench_plugins.neural.model import LABELS, Settings
from breathbench_plugins.neural.network import save_model
from breathbench_plugins.neural.optimiser import optimise, starting_point, step_count
from breathbench_plugins.neural.spectrum import HOP, STEP
from breathbench_plugins.neural.targets import (
    ANY,
    BACKGROUND,
    BREATH,
    COUGH,
    frame_targets,
    unannotated,
)

_BANDS = 64
_CONFIDENT = 0.9


def fit(options: BreathGRUPlus, training: breathbench.Training, folder: Path) -> None:
    new = Settings(options.name, {"bands": _BANDS}, [Duration()] * len(LABELS))
    network, settings = starting_point(training, build, new)
    original = deepcopy(network)
    if isinstance(network, KeptCoughs):
        original, network = network.original, network.adapted
    # From random weights, pasted breaths can teach their class without labels, but not speech.
    possible = ANY if training.start else BREATH
    rest = BACKGROUND | (unannotated(training) & possible)
    # To a three-class model, a cough is what unlabelled time is.
    cough = COUGH if len(settings.durations) == len(LABELS) else 0
    rooms = breathbench.load_dataset(options.rooms).recordings if options.rooms else ()
    echoes = [breathbench.read_audio(room.audio) for room in rooms]
    bands, per_step = bands_of(settings), options.batch / HOP

    def learn(number: int, sources: list[Source], epochs: float) -> None:
        draw = partial(Batches(sources, echoes, options.augment, bands).draw, total=per_step)
        steps = step_count(epochs * sum(len(source.targets) for source in sources), per_step)
        rate = options.learning_rate / (3 if training.start or number else 1)
        optimise(network, draw, training, number, steps, rate, muon=True, bfloat16=options.bfloat16)

    def guess(samples: corpus.Stored) -> Source:
        posteriors = listen(network.posteriors, settings, [samples[:]])
        sure = posteriors.max(axis=1) >= _CONFIDENT
        targets = np.where(sure, 1 << posteriors.argmax(axis=1), ANY)
        return Source.measure(samples, targets.astype(np.uint8))

    with corpus.temporary_file() as file:
        labelled = []
        for example in breathbench.progress(training.labelled, "Reading"):
            samples = corpus.Stored(file, example.read())
            targets = frame_targets(example.segments, 1 + len(samples) // STEP, rest, cough)
            labelled.append(Source.measure(samples, targets))
        corpus.require_labels(labelled, options.name)
        learn(0, labelled, options.epochs)
        wanted = breathbench.progress(training.unlabelled if options.rounds else (), "Reading")
        unlabelled = [corpus.Stored(file, example.read()) for example in wanted]
        for number in range(1, options.rounds + 1 if unlabelled else 0):
            guessed = [guess(x) for x in breathbench.progress(unlabelled, "Pseudo-labelling")]
            learn(number, labelled + guessed, options.epochs / 3)
    architecture = {"bands": bands} if cough else {}
    if training.start and cough and not any((s.targets == COUGH).any() for s in labelled):
        network, architecture["kept_coughs"] = KeptCoughs(network, original), True
    durations = corpus.fit_durations(labelled, settings.durations)
    save_model(folder, network, Settings(options.name, architecture, durations))
