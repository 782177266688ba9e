"""Supervised training, then rounds of entropy-weighted pseudo-labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

import breathbench
from breathbench_plugins.breathgru import BreathGRU
from breathbench_plugins.breathgru.features import features
from breathbench_plugins.breathgru.network import BiGRU
from breathbench_plugins.neural.decoder import Duration
from breathbench_plugins.neural.layers import Network
from breathbench_plugins.neural.model import Model, Settings, save_model
from breathbench_plugins.neural.optimiser import Excerpt, optimise, seeded, step_count
from breathbench_plugins.neural.pool import Pool
from breathbench_plugins.neural.spectrum import HOP, Frames
from breathbench_plugins.neural.store import Stored, temporary_store
from breathbench_plugins.neural.targets import (
    ANY,
    BACKGROUND,
    BITS,
    BREATH,
    SPEECH,
    Targets,
    fit_durations,
    frame_targets,
    require_labels,
    runs,
    unannotated,
)
from breathbench_plugins.neural.windows import CONTEXT, in_windows

_EXCERPT = 200  # frames


@dataclass(frozen=True)
class _Recording:
    features: Stored
    targets: Targets
    # None weighs every frame 1.
    weights: NDArray[np.float32] | None = None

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
            np.pad(self.features[rows], (padding, (0, 0))),
            np.pad(targets, padding, constant_values=ANY),
            np.pad(weights, padding),
        )


def _pool(recordings: Sequence[_Recording]) -> Pool[_Recording]:
    return Pool(recordings, [len(recording.targets) for recording in recordings])


def fit(options: BreathGRU, training: breathbench.Training, folder: Path) -> None:
    architecture = {"classes": options.classes, "bidirectional": options.bidirectional}
    network, durations = _starting_point(options, training, architecture)

    def learn(
        stage: int, pools: list[Pool[_Recording]], steps: int, rate: float, title: str
    ) -> None:
        with seeded(training.seed, stage, training.device) as random:
            optimise(
                network,
                lambda: [
                    _Recording.excerpt(*pools[i % len(pools)].draw(random, _EXCERPT), options)
                    for i in range(options.batch)
                ],
                steps=steps,
                rate=rate,
                device=training.device,
                description=title,
            )

    with temporary_store() as store:
        recordings = []
        for example in breathbench.progress(training.labelled, "Reading"):
            stored = store.add(features(example.read()))
            recordings.append(_Recording(stored, _targets(example, len(stored), options, training)))
        targets = [recording.targets for recording in recordings]
        require_labels(targets, options.name)
        labelled, per_step = _pool(recordings), options.batch * _EXCERPT
        if options.epochs:
            steps = step_count(options.epochs * labelled.frames, per_step)
            learn(1, [labelled], steps, options.learning_rate, "Supervised")
        wanted = training.unlabelled if options.rounds else ()
        unlabelled = [
            store.add(features(e.read())) for e in breathbench.progress(wanted, "Reading")
        ]
        for number in range(1, options.rounds + 1 if unlabelled else 0):
            guesses = _pool(
                [
                    _Recording(stored, *_guess(network, stored[:], options))
                    for stored in breathbench.progress(unlabelled, "Pseudo-labelling")
                ]
            )
            # One pass over the unlabelled audio, in batches that are half labelled.
            steps = math.ceil(2 * guesses.frames / per_step)
            rate = options.learning_rate / 3
            learn(1 + number, [labelled, guesses], steps, rate, f"Round {number}")
    settings = Settings(options.name, architecture, fit_durations(targets, durations))
    save_model(folder, network, settings)


def entropy_weights(posteriors: Frames) -> NDArray[np.float32]:
    """1 for a certain frame, falling to 0 where all classes are equally likely."""
    weights: NDArray[np.float32] = 1 - entr(posteriors).sum(axis=1) / math.log(posteriors.shape[1])
    return weights.clip(0, 1)


def _targets(
    example: breathbench.Example, count: int, options: BreathGRU, training: breathbench.Training
) -> Targets:
    missing = unannotated(training)
    if options.classes == 3:
        return frame_targets(example.segments, count, BACKGROUND | missing * bool(training.start))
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


def _guess(
    network: Network, frames: Frames, options: BreathGRU
) -> tuple[Targets, NDArray[np.float32] | None]:
    posteriors = in_windows(network.posteriors, [frames], options.window, CONTEXT)
    targets = (1 << posteriors.argmax(axis=1)).astype(np.uint8)
    return targets, entropy_weights(posteriors) if options.entropy_weights else None


def _starting_point(
    options: BreathGRU, training: breathbench.Training, architecture: dict[str, int]
) -> tuple[Network, list[Duration]]:
    if training.start is None:
        if not options.epochs:
            raise breathbench.InputError(
                f"{options.name}: epochs=0 learns nothing from random weights. "
                "Raise it, or start from a trained model."
            )
        with seeded(training.seed, 0):
            return BiGRU(options.classes, options.bidirectional), [Duration()] * options.classes
    start = Model(training.start, options.name)
    if start.settings.architecture != architecture:
        needed = ",".join(f"{k}={v}".lower() for k, v in start.settings.architecture.items())
        raise breathbench.InputError(
            f"{training.start} has another architecture. Pass -s {options.name}:{needed}."
        )
    return start.restore(BiGRU).to(training.device), start.settings.durations
