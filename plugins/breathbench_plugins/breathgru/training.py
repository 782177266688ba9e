"""Supervised training, then rounds of entropy-weighted pseudo-labels."""

import math
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.special import entr

import breathbench
from breathbench_plugins.breathgru import BreathGRU
from breathbench_plugins.breathgru.features import features
from breathbench_plugins.breathgru.network import BiGRU
from breathbench_plugins.neural import corpus
from breathbench_plugins.neural.decoder import Duration
from breathbench_plugins.neural.model import Posteriors, Settings, in_windows
from breathbench_plugins.neural.network import save_model
from breathbench_plugins.neural.optimiser import Excerpt, optimise, starting_point, step_count
from breathbench_plugins.neural.spectrum import HOP, Frames
from breathbench_plugins.neural.targets import (
    ANY,
    BACKGROUND,
    BITS,
    BREATH,
    SPEECH,
    Targets,
    frame_targets,
    runs,
    unannotated,
)

_EXCERPT = 200  # frames


@dataclass(frozen=True)
class _Recording(corpus.Labelled):
    # None weighs every frame 1.
    weights: Frames | None = None

    def excerpt(self, start: int, options: BreathGRU) -> Excerpt:
        rows = slice(start, start + _EXCERPT)
        targets = self.targets[rows].copy()
        # A pause that the excerpt cuts looks like the silence at a recording's end. Leave it out.
        for first, stop in runs(targets == BREATH) if options.silence == "pauses" else ():
            if (first == 0 and start > 0) or (stop == _EXCERPT and rows.stop < len(self.targets)):
                targets[first:stop] = ANY
        weights = np.where(targets == BREATH, options.breath_weight, 1).astype(np.float32)
        if self.weights is not None:
            weights *= self.weights[rows]
        padding = (0, _EXCERPT - len(targets))
        return Excerpt(
            np.pad(self.stored[rows], (padding, (0, 0))),
            np.pad(targets, padding, constant_values=ANY),
            np.pad(weights, padding),
        )


def fit(options: BreathGRU, training: breathbench.Training, folder: Path) -> None:
    if not (options.epochs or training.start):
        raise breathbench.InputError(
            f"{options.name}: epochs=0 learns nothing from random weights. "
            "Raise it, or start from a trained model."
        )
    architecture = {"classes": options.classes, "bidirectional": options.bidirectional}
    new = Settings(options.name, architecture, [Duration()] * options.classes)
    network, settings = starting_point(training, BiGRU, new)
    if settings.architecture != architecture:
        needed = ",".join(f"{k}={v}".lower() for k, v in settings.architecture.items())
        raise breathbench.InputError(
            f"{training.start} has another architecture. Pass -s {options.name}:{needed}."
        )

    def learn(number: int, pools: list[corpus.Pool[_Recording]], steps: int, rate: float) -> None:
        def draw(random: np.random.Generator) -> list[Excerpt]:
            drawn = [pool.draw(random, _EXCERPT) for pool in islice(cycle(pools), options.batch)]
            return [recording.excerpt(start, options) for recording, start in drawn]

        optimise(network, draw, training, number, steps, rate)

    with corpus.temporary_file() as file:
        labelled = []
        for example in breathbench.progress(training.labelled, "Reading"):
            stored = corpus.Stored(file, features(example.read()))
            labelled.append(_Recording(stored, _targets(example, len(stored), options, training)))
        corpus.require_labels(labelled, options.name)
        pool, per_step = corpus.Pool(labelled), options.batch * _EXCERPT
        if options.epochs:
            steps = step_count(options.epochs * pool.frames, per_step)
            learn(0, [pool], steps, options.learning_rate)
        wanted = breathbench.progress(training.unlabelled if options.rounds else (), "Reading")
        unlabelled = [corpus.Stored(file, features(example.read())) for example in wanted]
        for number in range(1, options.rounds + 1 if unlabelled else 0):
            pending = breathbench.progress(unlabelled, "Pseudo-labelling")
            guesses = corpus.Pool([_guess(network.posteriors, x, options) for x in pending])
            # One pass over the unlabelled audio, in batches that are half labelled.
            steps = math.ceil(2 * guesses.frames / per_step)
            learn(number, [pool, guesses], steps, options.learning_rate / 3)
    durations = corpus.fit_durations(labelled, settings.durations)
    save_model(folder, network, Settings(options.name, architecture, durations))


def entropy_weights(posteriors: Frames) -> Frames:
    """1 for a certain frame, falling to 0 where all classes are equally likely."""
    weights: Frames = 1 - entr(posteriors).sum(axis=1) / math.log(posteriors.shape[1])
    return weights.clip(0, 1)


def _targets(
    example: breathbench.Example, count: int, options: BreathGRU, training: breathbench.Training
) -> Targets:
    missing = unannotated(training)
    if options.classes == 3:
        rest = BACKGROUND | missing if training.start else BACKGROUND
        return frame_targets(example.segments, count, rest)
    targets = frame_targets(example.segments, count, missing or BACKGROUND, cough=SPEECH)
    margin = round(options.margin / HOP)
    for start, stop in runs(targets == BACKGROUND):
        pause = BREATH if start > 0 and stop < count else SPEECH
        gap = targets[start:stop]
        gap[:] = BITS.get(options.silence, pause)
        if start > 0 and targets[start - 1] == BREATH:
            gap[:margin] = BREATH
        if stop < count and targets[stop] == BREATH:
            gap[::-1][:margin] = BREATH
    return targets


def _guess(network: Posteriors, stored: corpus.Stored, options: BreathGRU) -> _Recording:
    posteriors = in_windows(network, [stored[:]], options.window)
    weights = entropy_weights(posteriors) if options.entropy_weights else None
    return _Recording(stored, (1 << posteriors.argmax(axis=1)).astype(np.uint8), weights)
