"""An event's level, spectral measures and MFCC, by librosa's definitions.

librosa itself takes longer to start than a minute of audio takes to segment, and transforms the
audio again for each measure. Here they share one spectrogram, and the tests compare them with it.
"""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from breathbench.audio import SAMPLE_RATE
from breathbench.core.samples import Samples

N_FFT, HOP, MELS, MFCCS = 512, 256, 40, 13
# Samples that consecutive frames share.
OVERLAP = N_FFT - HOP
COLUMNS = (
    *("level_db", "centroid_hz", "bandwidth_hz", "rolloff_hz", "flatness", "zero_crossing_rate"),
    *(f"mfcc_{number}" for number in range(MFCCS)),
)

_FLOOR = 1e-10
_HERTZ = np.fft.rfftfreq(N_FFT, 1 / SAMPLE_RATE)
_MOMENTS = np.vander(_HERTZ, 3, increasing=True).astype(np.float32)
# numpy stays in single precision only if it scales the transform, so the window undoes that.
_WINDOW = (N_FFT * np.hanning(N_FFT + 1)[:-1]).astype(np.float32)
# The orthonormal DCT-II, by band and coefficient.
_DCT = np.cos(np.pi / MELS * np.outer(np.arange(MELS) + 0.5, np.arange(MFCCS)))
_DCT /= np.linalg.norm(_DCT, axis=0)


def _mel_filters() -> Samples:
    """Slaney's, by bin and band: linear up to 1 kHz, which is 15 mel, and each of equal area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(_HERTZ[-1] / 1000) / step, MELS + 2)
    hertz = 1000 * np.where(mels < 15, mels / 15, np.exp(step * (mels - 15)))
    bands = sliding_window_view(hertz, 3)
    filters = [np.interp(_HERTZ, band, (0, 2 / np.ptp(band), 0)) for band in bands]
    return np.stack(filters, axis=1).astype(np.float32)


_MEL_FILTERS = _mel_filters()


def describe(blocks: Iterable[Samples]) -> NDArray[np.float64]:
    """The `COLUMNS` of one event at 16 kHz. All but the level are means over its whole frames.

    The level is in dB of full scale. A value with nothing to measure is NaN.
    """
    sums, frames, energy, samples = np.zeros(5 + MELS), 0, 0.0, 0
    held = np.empty(0, np.float32)
    for block in blocks:
        energy, samples = energy + float(block @ block), samples + len(block)
        held = np.concatenate([held, block])
        if len(held) >= N_FFT:
            count = (len(held) - N_FFT) // HOP + 1
            sums += _summed_over_frames(held[: count * HOP + OVERLAP])
            held, frames = held[count * HOP :], frames + count
    means = sums / (frames or np.nan)
    level = 10 * np.log10(energy / samples) if energy else np.nan
    return np.concatenate([[level], means[:5], means[5:] @ _DCT])


def _summed_over_frames(samples: Samples) -> NDArray[np.float64]:
    """The five spectral measures, and then the decibels in each mel band."""
    magnitude = np.abs(
        np.fft.rfft(sliding_window_view(samples, N_FFT)[::HOP] * _WINDOW, norm="forward")
    )
    total, first, second = (magnitude @ _MOMENTS).T.astype(float)
    centroid, square = np.array([first, second]) / np.where(total > 0, total, 1)
    bandwidth = np.sqrt(np.maximum(square - centroid**2, 0))
    below = magnitude.cumsum(axis=1)
    rolloff = _HERTZ[(below >= 0.85 * below[:, -1:]).argmax(axis=1)]
    power = magnitude * magnitude
    mel = 10 * np.log10(np.maximum(power @ _MEL_FILTERS, _FLOOR))
    power = np.maximum(power, _FLOOR)
    flatness = np.exp(np.log(power).mean(axis=1)) / power.mean(axis=1)
    crossings = sliding_window_view(np.diff(samples < -_FLOOR), N_FFT - 1)[::HOP]
    spectral = [each.sum() for each in (centroid, bandwidth, rolloff, flatness)]
    return np.array([*spectral, np.count_nonzero(crossings) / N_FFT, *mel.sum(axis=0)], float)
