"""Small pieces of signal processing."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from breathbench import Samples
from breathbench_plugins.neural.spectrum import RATE, WINDOW

T = TypeVar("T")
Random: TypeAlias = np.random.Generator
# Amplitudes at FREQUENCIES.
Spectrum: TypeAlias = NDArray[np.floating[Any]]

FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / RATE)
OCTAVES = np.log2(np.maximum(FREQUENCIES, 40) / 1000)


def amplitude(decibels: Any) -> Any:
    return 10 ** (decibels / 20)


def rms(samples: Samples) -> float:
    return float(np.sqrt(np.dot(samples, samples) / max(len(samples), 1)))


def at_level(samples: Samples, level: float) -> Samples:
    return samples * np.float32(level / max(rms(samples), 1e-12))


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def choice(random: Random, items: Sequence[T]) -> T:
    return items[int(random.integers(len(items)))]


def at_speed(samples: Samples, speed: float) -> Samples:
    """Faster and higher, or slower and lower."""
    result: Samples = soxr.resample(samples, RATE * speed, RATE, "LQ")
    return result


def wander(random: Random, length: int, knots: int) -> NDArray[np.float32]:
    """A line through `knots` standard normal values."""
    heights = random.standard_normal(max(knots, 2))
    line = np.interp(np.linspace(0, len(heights) - 1, length), np.arange(len(heights)), heights)
    return line.astype(np.float32)


def colouring(random: Random, depth: float) -> Spectrum:
    """A microphone's or a room's uneven response, of about `depth` dB."""
    ripple = np.interp(OCTAVES, np.linspace(-4, 3, 12), random.normal(0, depth, 12))
    response: Spectrum = amplitude(ripple + OCTAVES * random.normal(0, depth / 2))
    return response


def power_spectra(samples: Samples) -> NDArray[np.float32]:
    """A row for each WINDOW samples, and at least one."""
    samples = np.pad(samples, (0, max(WINDOW - len(samples), 0)))
    frames = samples[: len(samples) // WINDOW * WINDOW].reshape(-1, WINDOW)
    spectra = rfft(frames * np.hanning(WINDOW).astype(np.float32))
    return np.asarray(np.abs(spectra) ** 2 / (0.375 * WINDOW))


def spectrum_of(samples: Samples) -> Spectrum:
    spectrum: Spectrum = np.sqrt(power_spectra(samples).mean(axis=0))
    return spectrum


def filtered(samples: Samples, response: Spectrum, echo: Samples | None = None) -> Samples:
    """Through a zero-phase `response`, and convolved with `echo`."""
    size = next_fast_len(len(samples) + (0 if echo is None else len(echo)), real=True)
    spectrum = rfft(samples, size) * _stretched(response, size)
    if echo is not None:
        spectrum *= rfft(echo, size)
    result: Samples = irfft(spectrum, size)[: len(samples)]
    return result


def coloured_noise(random: Random, length: int, spectrum: Spectrum) -> Samples:
    """Steady noise for which `spectrum_of` gives `spectrum`."""
    size = next_fast_len(max(length, 2), real=True)
    white = (random.random(2 * (size // 2 + 1), np.float32) - 0.5).view(np.complex64)
    noise: Samples = irfft(white * _stretched(spectrum * np.sqrt(6 * size), size), size)[:length]
    return noise


def faded(samples: Samples, length: int) -> Samples:
    length = min(length, len(samples) // 2)
    ramp = np.arange(length, dtype=np.float32) / max(length, 1)
    result = samples.copy()
    result[: len(ramp)] *= ramp
    result[len(result) - len(ramp) :] *= ramp[::-1]
    return result


def _stretched(spectrum: Spectrum, size: int) -> NDArray[np.float32]:
    return np.asarray(np.interp(np.fft.rfftfreq(size, 1 / RATE), FREQUENCIES, spectrum), np.float32)
