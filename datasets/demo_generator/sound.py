"""Levels and shaped noise."""

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.float64]

SAMPLE_RATE = 16_000


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def unit_rms(signal: Signal) -> Signal:
    return signal / float(np.sqrt(np.mean(signal**2)))


def frequencies(count: int) -> Signal:
    """Those of the spectrum of `count` samples, in Hz."""
    return np.asarray(np.fft.rfftfreq(count, 1 / SAMPLE_RATE), np.float64)


def shaped_noise(rng: np.random.Generator, count: int, gains: Signal) -> Signal:
    """Noise of RMS 1 whose amplitude at each of `frequencies(count)` follows `gains`."""
    return unit_rms(np.fft.irfft(np.fft.rfft(rng.standard_normal(count)) * gains, count))


def wander(rng: np.random.Generator, count: int, rate: float) -> Signal:
    """A slow random curve, about 1 wide, that turns `rate` times a second."""
    turns = 2 + int(count / SAMPLE_RATE * rate)
    return np.interp(np.linspace(0, turns - 1, count), np.arange(turns), rng.standard_normal(turns))


def faded(signal: Signal, seconds: float) -> Signal:
    """The signal with a ramp at each end, against clicks."""
    steps = np.arange(1, len(signal) + 1)
    return signal * np.minimum(1.0, np.minimum(steps, steps[::-1]) / (seconds * SAMPLE_RATE))
