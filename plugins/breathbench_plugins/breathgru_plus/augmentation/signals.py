"""Small pieces of signal processing, and the random draws that make sounds of them."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from breathbench import Samples
from breathbench_plugins.neural.spectrum import RATE, WINDOW

T = TypeVar("T")
# Amplitudes at FREQUENCIES.
Spectrum: TypeAlias = NDArray[np.floating[Any]]

FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / RATE)
OCTAVES = np.log2(np.maximum(FREQUENCIES, 40) / 1000)


class Random(np.random.Generator):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.integers(len(items)))]

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def gain(self, low: float, high: float) -> float:
        """An amplitude from `low` to `high` dB."""
        return float(amplitude(self.uniform(low, high)))

    def wander(self, length: int, knots: float) -> Samples:
        """A line through so many standard normal values."""
        heights = self.standard_normal(max(int(knots), 2))
        line = np.interp(np.linspace(0, len(heights) - 1, length), np.arange(len(heights)), heights)
        return line.astype(np.float32)

    def colouring(self, depth: float) -> Spectrum:
        """A microphone's or a room's uneven response, of about `depth` dB."""
        ripple = np.interp(OCTAVES, np.linspace(-4, 3, 12), self.normal(0, depth, 12))
        response: Spectrum = amplitude(ripple + OCTAVES * self.normal(0, depth / 2))
        return response

    def noise(self, length: int, spectrum: Spectrum) -> Samples:
        """Steady noise whose mean `power_spectra` are the square of `spectrum`."""
        size = next_fast_len(max(length, 2), real=True)
        white = (self.random(2 * (size // 2 + 1), np.float32) - 0.5).view(np.complex64)
        return _shaped(white, spectrum * np.sqrt(6 * size), size)[:length]


def amplitude(decibels: Any) -> Any:
    return 10 ** (decibels / 20)


def rms(samples: Samples) -> float:
    return float(np.sqrt(np.dot(samples, samples) / max(len(samples), 1)))


def at_level(samples: Samples, level: float) -> Samples:
    return samples * np.float32(level / max(rms(samples), 1e-12))


def at_speed(samples: Samples, speed: float) -> Samples:
    """Faster and higher, or slower and lower."""
    result: Samples = soxr.resample(samples, RATE * speed, RATE, "LQ")
    return result


def looped(samples: Samples, length: int) -> Samples:
    """Played forwards and backwards in turn, so that there is no jump."""
    return np.resize(np.concatenate([samples, samples[::-1]]), length)


def faded(samples: Samples, length: int) -> Samples:
    length = min(length, len(samples) // 2)
    ramp = np.arange(length, dtype=np.float32) / max(length, 1)
    result = samples.copy()
    result[: len(ramp)] *= ramp
    result[len(result) - len(ramp) :] *= ramp[::-1]
    return result


def power_spectra(samples: Samples) -> NDArray[np.float32]:
    """A row for each WINDOW samples, and at least one."""
    samples = np.pad(samples, (0, max(WINDOW - len(samples), 0)))
    frames = samples[: len(samples) // WINDOW * WINDOW].reshape(-1, WINDOW)
    spectra = rfft(frames * np.hanning(WINDOW).astype(np.float32))
    return np.asarray(np.abs(spectra) ** 2 / (0.375 * WINDOW))


def filtered(samples: Samples, response: Spectrum) -> Samples:
    """Through a zero-phase `response`."""
    size = next_fast_len(len(samples), real=True)
    return _shaped(rfft(samples, size), response, size)[: len(samples)]


def _shaped(transform: NDArray[np.complex64], response: Spectrum, size: int) -> Samples:
    gains = np.interp(np.fft.rfftfreq(size, 1 / RATE), FREQUENCIES, response)
    samples: Samples = irfft(transform * gains.astype(np.float32), size)
    return samples
