"""Synthetic breaths: turbulent noise through the resonances of an open vocal tract."""

import numpy as np

from demo_generator.sound import (
    SAMPLE_RATE,
    Signal,
    amplitude,
    faded,
    frequencies,
    shaped_noise,
    unit_rms,
    wander,
)

# For each resonance, the ranges of its centre in Hz and of its peak in dB.
_RESONANCES = (
    ((450, 900), (-10, 0)),
    ((1250, 1900), (-2, 4)),
    ((2300, 3000), (-7, 1)),
    ((3300, 4300), (-12, -2)),
    ((4700, 6500), (-18, -7)),
)


def synthesise_breath(rng: np.random.Generator, seconds: float, *, wheezy: bool = False) -> Signal:
    """One breath at 16 kHz with an RMS of 1. It sounds from its first sample to its last."""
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
