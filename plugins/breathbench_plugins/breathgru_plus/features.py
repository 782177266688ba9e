"""Full-band levels relative to the loud sound and to the noise floor, which gain cannot change."""

import numpy as np

from breathbench_plugins.neural.spectrum import Frames, decibels

# Power, far below 24-bit quantisation noise.
SILENT = 1e-20
# dB below the loud sound at which all levels look alike.
_RANGE = 88


def features(power: Frames) -> Frames:
    """From mel power of shape (windows, frames, bands). Each window is its own reference."""
    frames = power.shape[1]
    rank = frames - 1 - frames // 20
    loud = np.partition(power.mean(axis=2), rank)[:, rank, None, None]
    # A click in digital silence has no loud twentieth.
    loud = np.maximum(loud, power.max(axis=(1, 2), keepdims=True) * 1e-5)
    level = decibels(power / np.maximum(loud, SILENT) + 10 ** (-_RANGE / 10), SILENT)
    quietest = np.argsort(level.mean(axis=2), kind="stable")[:, : 1 + frames // 16]
    floor = level[np.arange(len(level))[:, None], quietest].mean(axis=1, keepdims=True)
    return np.concatenate([level / 20 + 1.75, 3 * np.tanh((level - floor) / 20) - 1.5], axis=2)
