"""The published 59 features: 13 MFCC, their deltas and delta-deltas, and 20 low mel bands."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct

import breathbench
from breathbench_plugins.neural.spectrum import Frames, decibels, mel_power

FEATURES = 59

_BANDS = 40
_COSINES = dct(np.eye(_BANDS, dtype=np.float32), norm="ortho")[:, :13]
# Least-squares slope and curvature over nine frames.
_OFFSETS = np.arange(-4, 5, dtype=np.float32)
_DELTAS = np.array([_OFFSETS / 60, (3 * _OFFSETS**2 - 20) / 462], np.float32)
# Below this deviation a feature is constant, and scaling it would only magnify rounding errors.
_CONSTANT = 1e-3


def features(samples: breathbench.Samples) -> Frames:
    """One row for each 10 ms, z-scored over the recording."""
    mel = decibels(mel_power(samples, _BANDS), 1e-10)
    # The z-score undoes this shift, which makes silence exactly constant on every processor.
    mel = np.maximum(mel - mel.max(), -80)
    mfcc = mel @ _COSINES
    table: Frames = np.hstack([mfcc, *(_delta(mfcc, taps) for taps in _DELTAS), mel[:, :20]])
    table -= table.mean(axis=0, dtype=np.float64).astype(np.float32)
    variance = np.einsum("tf,tf->f", table, table, dtype=np.float64) / len(table)
    table /= np.maximum(np.sqrt(variance), _CONSTANT).astype(np.float32)
    return table


def _delta(mfcc: Frames, taps: Frames) -> Frames:
    if len(mfcc) < len(taps):
        return np.zeros_like(mfcc)
    inner = np.einsum("tfk,k->tf", sliding_window_view(mfcc, len(taps), axis=0), taps)
    padded: Frames = np.pad(inner, ((len(taps) // 2,) * 2, (0, 0)), mode="edge")
    return padded
