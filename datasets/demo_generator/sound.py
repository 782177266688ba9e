"""Synthetic breaths and room tone, and the levels and shaped noise that they are made of."""

import numpy as np
from numpy.typing import NDArray

from breathbench import SAMPLE_RATE

Signal = NDArray[np.float64]

# For each resonance, the ranges of its centre in Hz and of its peak in dB.
_RESONANCES = (
    ((450, 900), (-10, 0)),
    ((1250, 1900), (-2, 4)),
    ((2300, 3000), (-7, 1)),
    ((3300, 4300), (-12, -2)),
    ((4700, 6500), (-18, -7)),
)


def synthesise_breath(rng: np.random.Generator, seconds: float, *, wheezy: bool = False) -> Signal:
    """Turbulent noise through an open vocal tract, with an RMS of 1. It sounds to both ends."""
    count = round(seconds * SAMPLE_RATE)
    time = np.linspace(0, 1, count)
    # The mouth moves towards the next word, so the spectrum drifts from one shape to another.
    resonances = np.array([[rng.uniform(*span) for span in spans] for spans in _RESONANCES])
    first, last = (_turbulence(rng, count, resonances) for _ in range(2))
    sound = np.sqrt(1 - time) * first + np.sqrt(time) * last
    if wheezy:
        sound += amplitude(rng.uniform(0, 6)) * _wheeze(rng, count)
    # The flow swells and falls, from a fifth of its peak: an inaudible tail has no true boundary.
    swell = np.sin(np.pi * time ** rng.uniform(0.7, 1.6)).clip(0) ** rng.uniform(0.6, 1.2)
    flow = (0.2 + 0.8 * swell) * np.exp(0.12 * wander(rng, count, 18))
    return unit_rms(faded(sound * flow, 0.01))


def _turbulence(rng: np.random.Generator, count: int, resonances: Signal) -> Signal:
    hertz = frequencies(count)
    power = np.full_like(hertz, amplitude(rng.uniform(-32, -24)) ** 2)
    for centre, peak in resonances:
        width = rng.uniform(30, 80) + 0.025 * centre
        detuning = (hertz - centre * rng.uniform(0.96, 1.04)) / width
        power += amplitude(peak + rng.uniform(-2, 2)) ** 2 / (1 + detuning**2)
    power /= 1 + (hertz / rng.uniform(3500, 7000)) ** 4
    return shaped_noise(rng, count, np.sqrt(power) * hertz / np.hypot(hertz, 250))


def _wheeze(rng: np.random.Generator, count: int) -> Signal:
    """One or two narrowed airways, each a gliding tone with weak overtones."""
    time = np.linspace(0, 1, count)
    sound = np.zeros(count)
    for _ in range(rng.integers(1, 3)):
        glide = rng.uniform(-0.15, 0.15) * time + rng.uniform(0, 0.12) * np.sin(np.pi * time)
        pitch = rng.uniform(380, 1000) * (1 + glide + 0.008 * wander(rng, count, 40))
        phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
        tone = sum(np.sin(harmonic * phase) / harmonic**1.7 for harmonic in (1, 2, 3))
        sound += tone * np.exp(0.3 * wander(rng, count, 12))
    return unit_rms(sound)


def room_tone(rng: np.random.Generator, count: int, level: float, hum_level: float) -> Signal:
    hertz = frequencies(count)
    # Pink noise for the ventilation, over white for the microphone.
    gains = np.sqrt(1 / np.maximum(hertz, 60) + 1 / 8000) * (hertz > 30)
    phase = 2 * np.pi * rng.choice([50, 60]) * np.arange(count) / SAMPLE_RATE
    hum = np.sin(phase) + 0.8 * np.sin(2 * phase) + 0.5 * np.sin(3 * phase)
    tone: Signal = shaped_noise(rng, count, gains) + amplitude(hum_level) * hum
    return amplitude(level) * tone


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
