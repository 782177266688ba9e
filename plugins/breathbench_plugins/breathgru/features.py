"""The published 59 features: 13 MFCC, their deltas and delta-deltas, and 20 low mel bands."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from breathbench import Samples
from breathbench_plugins.common.filterbank import decibels
from breathbench_plugins.common.stream import pieces, windows
from breathbench_plugins.neural.spectrum import Frames, stream_mel_power

FEATURES = 59

_BANDS = 40
# The orthonormal discrete cosine transform, by band and coefficient.
_COSINES = np.cos(np.pi / _BANDS * np.outer(np.arange(_BANDS) + 0.5, np.arange(13)))
_COSINES = (_COSINES / np.linalg.norm(_COSINES, axis=0)).astype(np.float32)
# Least-squares slope and curvature over nine frames.
_REACH = 4
_OFFSETS = np.arange(-_REACH, _REACH + 1, dtype=np.float32)
_DELTAS = np.array([_OFFSETS / 60, (3 * _OFFSETS**2 - 20) / 462], np.float32)
# Below this deviation a feature is constant, and scaling it would only magnify rounding errors.
_CONSTANT = 1e-3
_CHUNK = 2048  # frames


def features(samples: Samples) -> Frames:
    """One row for each 10 ms, z-scored over the recording."""
    return np.concatenate(list(stream_features([samples])))


def stream_features(blocks: Iterable[Samples]) -> Iterator[Frames]:
    """`features` in chunks. To save memory, they are derived twice from the stored mel bands."""
    power = pieces(stream_mel_power(blocks, _BANDS), _CHUNK, _CHUNK)
    levels = [decibels(chunk, 1e-10) for chunk in power]
    loudest = max(chunk.max() for chunk in levels)
    for chunk in levels:
        # The z-score undoes this shift, which makes silence exactly constant on every processor.
        np.maximum(chunk - loudest, -80, out=chunk)
    moments = np.zeros((2, FEATURES))
    for table in _unscaled(levels):
        wide = table.astype(np.float64)
        moments += wide.sum(axis=0), np.einsum("tf,tf->f", wide, wide)
    mean, square = moments / sum(map(len, levels))
    deviation = np.sqrt(np.maximum(square - mean**2, _CONSTANT**2))
    for table in _unscaled(levels):
        yield (table - mean.astype(np.float32)) / deviation.astype(np.float32)


def _unscaled(levels: Iterable[Frames]) -> Iterator[Frames]:
    for mel, kept in windows(levels, _CHUNK, _REACH):
        mfcc = mel @ _COSINES
        yield np.hstack([mfcc, *(_delta(mfcc, taps) for taps in _DELTAS), mel[:, :20]])[kept]


def _delta(mfcc: Frames, taps: Frames) -> Frames:
    if len(mfcc) < len(taps):
        return np.zeros_like(mfcc)
    inner = np.einsum("tfk,k->tf", sliding_window_view(mfcc, len(taps), axis=0), taps)
    padded: Frames = np.pad(inner, ((_REACH, _REACH), (0, 0)), mode="edge")
    return padded
