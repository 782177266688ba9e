"""The networks' mel spectrogram, which equals librosa's."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

import numpy as np

from breathbench_plugins.common.filterbank import band_power, triangles
from breathbench_plugins.common.filterbank import decibels as decibels
from breathbench_plugins.common.stream import RATE as RATE
from breathbench_plugins.common.stream import Floats, frames

# One row for each frame.
Frames: TypeAlias = Floats

WINDOW = 400
STEP = 160
HOP = STEP / RATE


def mel_power(samples: Floats, bands: int) -> Frames:
    """Power in `bands` mel bands from 50 Hz to 8 kHz, in centred 25 ms frames every 10 ms."""
    return np.concatenate(list(stream_mel_power([samples], bands)))


def stream_mel_power(blocks: Iterable[Floats], bands: int) -> Iterator[Frames]:
    """The same for consecutive blocks of samples."""
    batches = frames(blocks, WINDOW, STEP, (WINDOW // 2, WINDOW // 2))
    return band_power(batches, mel_filters(bands), WINDOW)


@cache
def mel_filters(bands: int) -> Floats:
    """Slaney's triangles of equal area. His scale is linear to 1 kHz, then logarithmic."""
    per_mel = np.log(6.4) / 27
    mels = np.linspace(50 * 0.015, 15 + np.log(RATE / 2000) / per_mel, bands + 2)
    corners = np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * per_mel))
    return np.asarray(triangles(corners, WINDOW) * 2 / (corners[2:] - corners[:-2]), np.float32)
