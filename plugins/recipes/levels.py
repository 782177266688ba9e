"""Measures of each 10 ms frame that the labelling rules read."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import irfft, rfft
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.signal import find_peaks

from breathbench import Samples
from breathbench_plugins.neural.spectrum import RATE, STEP, decibels, mel_power

Track = NDArray[np.float32]

# Of 40 mel bands: from 300 Hz, above hum and wind.
_BANDS = slice(3, 38)
_BREATH_BANDS = slice(6, 35)  # 500 Hz to 5.5 kHz


def levels(samples: Samples, hearing: float = 70) -> tuple[Track, Track]:
    """dB relative to the loudest frame, and over the noise floor once that is made flat.

    Sound more than `hearing` dB below the loudest is silence.
    """
    power = mel_power(samples, 40)[:, _BANDS]
    total = power.mean(axis=1)
    power = power + np.float32(total.max() / 10 ** (hearing / 10) + 1e-14)
    # Recorders start and end with digital silence or a fade, which is not the room's floor.
    heard = np.flatnonzero(total > 1e-13)
    inner = slice(heard[0] + 15, heard[-1] - 5) if len(heard) > 60 else slice(None)
    over_floor = 2 * decibels(np.sqrt(_flattened(power, 8, inner)).mean(axis=1), 1)
    return decibels(total / (total.max() + 1e-20), 1e-12), median_filter(over_floor, 3)


def breath_level(samples: Samples, hearing: float) -> Track:
    """dB over the floor where breaths are loudest. `hearing` dB below the speech is silence."""
    power = mel_power(samples, 40)
    inaudible = np.percentile(power.mean(axis=1), 95) / 10 ** (hearing / 10) + 1e-14
    power = _flattened(power[:, _BREATH_BANDS] + np.float32(inaudible), 4, slice(None))
    level: Track = median_filter(decibels(power.mean(axis=1), 1), 3)
    return level


def _flattened(power: Track, percentile: float, part: slice) -> Track:
    """Each band's power over its floor, which is its mean in the quietest frames of `part`."""
    loudness = uniform_filter1d(np.log(power).mean(axis=1), 5)[part]
    floor: Track = power[part][loudness <= np.percentile(loudness, percentile)].mean(axis=0)
    return power / floor


def periodicity(samples: Samples) -> Track:
    """The autocorrelation's peak at a voice's pitch: near 1 in a vowel, under 0.5 in noise."""
    size = 4 * STEP
    window = np.hanning(size).astype(np.float32)
    frames = sliding_window_view(np.pad(samples, size // 2), size)[::STEP] * window
    power = np.abs(rfft(frames, 2 * size)) ** 2
    # A resonance or wind is not a pitch, so the spectrum's envelope is taken out.
    power /= uniform_filter1d(power, 41, axis=1).clip(1e-20) ** 0.8
    power[:, :6] = power[:, 200:] = 0
    lags = slice(RATE // 450, RATE // 70)
    correlation, taper = irfft(power), irfft(np.abs(rfft(window, 2 * size)) ** 2)
    peaks = (correlation[:, lags] / np.sqrt(taper[lags] / taper[0])).max(axis=1)
    return np.asarray(median_filter(peaks / (correlation[:, 0] + 1e-20), 5), np.float32)


def swells(level: Track, prominence: float) -> list[tuple[int, int]]:
    """The frames from valley to valley around each peak that stands out by `prominence` dB."""
    smooth = uniform_filter1d(level, 5)
    peaks = find_peaks(np.pad(smooth, 1), prominence=prominence)[0] - 1
    valleys = [a + int(smooth[a:b].argmin()) for a, b in pairwise(peaks)]
    edges = [0, *valleys, len(level)]
    return list(pairwise(edges))
