"""Mel spectrograms as librosa computes them, without its second of import time."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

import breathbench

# One row for each frame.
Frames: TypeAlias = NDArray[np.float32]

RATE = 16_000
WINDOW = 400
STEP = 160
HOP = STEP / RATE

_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
# Frames transformed at once: few enough to stay in the processor's cache.
_BATCH = 256


def mel_power(samples: breathbench.Samples, bands: int) -> Frames:
    """Power in `bands` mel bands from 50 Hz to 8 kHz, in centred 25 ms frames every 10 ms."""
    return np.concatenate(list(stream_mel_power([samples], bands)))


def stream_mel_power(blocks: Iterable[breathbench.Samples], bands: int) -> Iterator[Frames]:
    """The same for consecutive blocks of samples."""
    padding = np.zeros(WINDOW // 2, np.float32)
    pending = padding
    for block in (part for parts in (blocks, [padding]) for part in parts):
        pending = np.concatenate([pending, block], dtype=np.float32)
        if len(pending) >= WINDOW:
            frames = sliding_window_view(pending, WINDOW)[::STEP]
            for first in range(0, len(frames), _BATCH):
                spectrum = rfft(frames[first : first + _BATCH] * _HANN)
                yield (spectrum.real**2 + spectrum.imag**2) @ _mel_filters(bands)
            pending = pending[len(frames) * STEP :]


def decibels(power: NDArray[np.float32], floor: float) -> NDArray[np.float32]:
    levels: NDArray[np.float32] = 10 * np.log10(np.maximum(power, floor))
    return levels


@cache
def _mel_filters(bands: int) -> NDArray[np.float32]:
    """Slaney's triangles of equal area. His scale is linear to 1 kHz, then logarithmic."""
    per_mel = np.log(6.4) / 27
    mels = np.linspace(50 * 0.015, 15 + np.log(RATE / 2000) / per_mel, bands + 2)
    edges = np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * per_mel))
    bins = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triangles = [
        np.interp(bins, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(bands)
    ]
    return np.stack(triangles, axis=1).astype(np.float32)
