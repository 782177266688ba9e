"""Power in triangular frequency bands.

librosa and scipy do this too, but importing either takes longer than segmenting a minute.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from breathbench_plugins.common.stream import RATE, Floats


def triangles(corners: NDArray[np.floating], size: int) -> Floats:
    """By FFT bin and band: a filter of height 1 over each three neighbouring `corners`, in Hz."""
    bins = np.fft.rfftfreq(size, 1 / RATE)
    filters = [np.interp(bins, corners[i : i + 3], (0, 1, 0)) for i in range(len(corners) - 2)]
    return np.stack(filters, axis=1).astype(np.float32)


def band_power(batches: Iterable[Floats], filters: Floats, size: int) -> Iterator[Floats]:
    """For each batch of frames of `size` samples, the power in each band under a Hann window."""
    # numpy stays in single precision, which is twice as fast, only if it scales the transform.
    window = (size * np.hanning(size + 1)[:-1]).astype(np.float32)
    for batch in batches:
        spectrum = np.fft.rfft(batch * window, norm="forward")
        yield np.asarray((spectrum.real**2 + spectrum.imag**2) @ filters, np.float32)


def decibels(power: Floats, floor: float = 0) -> Floats:
    levels: Floats = 10 * np.log10(np.maximum(power, floor))
    return levels
