"""From samples to posteriors, holding only a few minutes of audio at a time."""

from collections.abc import Iterable

import numpy as np

from breathbench import Samples
from breathbench_plugins.neural.model import LABELS, Posteriors, Settings, in_windows
from breathbench_plugins.neural.spectrum import Frames, decibels, stream_mel_power

_WINDOW = 8.0  # seconds
# Power, far below 24-bit quantisation noise.
_SILENT = 1e-20
# dB below the loud sound at which all levels look alike.
_RANGE = 88


def bands_of(settings: Settings) -> int:
    """The mel bands that a model hears. The three-class network's settings do not name them."""
    return settings.architecture.get("bands", 48)


def listen(network: Posteriors, settings: Settings, blocks: Iterable[Samples]) -> Frames:
    def classify(power: Frames) -> Frames:
        posteriors = network(features(power))
        posteriors /= posteriors.sum(axis=2, keepdims=True)
        # Whatever a model has learnt, a window without any signal holds no event.
        background = [label is None for label in LABELS[: posteriors.shape[2]]]
        posteriors[power.max(axis=(1, 2)) <= _SILENT] = background
        return posteriors

    return in_windows(classify, stream_mel_power(blocks, bands_of(settings)), _WINDOW)


def features(power: Frames) -> Frames:
    """Levels relative to each window's loud sound and to its noise floor, which gain cannot change.

    `power` is by window, frame and mel band.
    """
    frames = power.shape[1]
    rank = frames - 1 - frames // 20
    loud = np.partition(power.mean(axis=2), rank)[:, rank, None, None]
    # A click in digital silence has no loud twentieth.
    loud = np.maximum(loud, power.max(axis=(1, 2), keepdims=True) * 1e-5)
    level = decibels(power / np.maximum(loud, _SILENT) + 10 ** (-_RANGE / 10), _SILENT)
    quietest = np.argsort(level.mean(axis=2), kind="stable")[:, : 1 + frames // 16]
    floor = level[np.arange(len(level))[:, None], quietest].mean(axis=1, keepdims=True)
    return np.concatenate([level / 20 + 1.75, 3 * np.tanh((level - floor) / 20) - 1.5], axis=2)
