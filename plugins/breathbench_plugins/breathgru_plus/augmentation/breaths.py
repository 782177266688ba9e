"""Breaths to paste: real ones from the labels, and synthetic ones that are longer or wheeze."""

from collections.abc import Sequence

import numpy as np
import soxr

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    OCTAVES,
    Random,
    Spectrum,
    amplitude,
    at_level,
    coloured_noise,
    colouring,
    faded,
    filtered,
    log_uniform,
    spectrum_of,
    wander,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Clip
from breathbench_plugins.neural.spectrum import RATE, STEP


def draw_breath(random: Random, real: Sequence[Clip], seconds: float) -> Samples:
    """A whole number of frames at unit level. Its first and last samples are its boundaries.

    A synthetic one lasts `seconds`.
    """
    recorded = real[int(random.integers(len(real)))].read() if real else None
    if recorded is not None and random.random() < 0.45:
        sound = soxr.resample(recorded, RATE, RATE * random.uniform(0.75, 1.25), "LQ")
        sound = filtered(sound, colouring(random, 3) * _high_pass(random))
        sound = faded(sound[: len(sound) // STEP * STEP], int(random.uniform(0.005, 0.03) * RATE))
        envelope = np.sqrt(np.hanning(len(sound))).astype(np.float32)
    else:
        length = round(seconds * RATE / STEP) * STEP
        if recorded is not None and random.random() < 0.5:
            spectrum: Spectrum = spectrum_of(recorded) * colouring(random, 4) * _high_pass(random)
        else:
            spectrum = _airway(random)
        envelope = _envelope(random, length)
        sound = at_level(coloured_noise(random, length, spectrum), 1)
        if random.random() < 0.5:  # the mouth moves
            other = at_level(coloured_noise(random, length, spectrum * colouring(random, 5)), 1)
            blend = np.linspace(0, 1, length, dtype=np.float32)
            sound = np.sqrt(1 - blend) * sound + np.sqrt(blend) * other
        sound *= envelope
    sound = at_level(sound, 1)
    if random.random() < 0.15:
        whistle = at_level(_wheeze(random, len(sound)) * envelope, 1)
        sound += whistle * np.float32(amplitude(random.uniform(-12, 8)))
    return at_level(sound, 1)


def _high_pass(random: Random) -> Spectrum:
    """Keeps a faint breath's hum from growing with it."""
    gain: Spectrum = 1 / (1 + (log_uniform(random, 80, 600) / np.maximum(FREQUENCIES, 1)) ** 2)
    return gain


def _airway(random: Random) -> Spectrum:
    """Turbulence through the resonances of an open vocal tract."""
    decibels = np.maximum(OCTAVES - random.uniform(0, 2), 0) * random.uniform(-14, 1)
    for low, high in ((400, 1100), (1200, 2000), (2200, 3100), (3300, 4600), (4800, 7000)):
        distance = (FREQUENCIES - random.uniform(low, high)) / random.uniform(80, 450)
        decibels += random.uniform(2, 17) / (1 + distance**2)
    spectrum: Spectrum = amplitude(decibels) * _high_pass(random) * colouring(random, 2)
    return spectrum


def _envelope(random: Random, length: int) -> Samples:
    """From a soft swell to a gasp that starts at once and dies away."""
    time = np.linspace(0, 1, length, dtype=np.float32)
    rise, fall = log_uniform(random, 0.05, 0.6), log_uniform(random, 0.05, 0.6)
    edges = np.minimum(time / rise, 1) * np.minimum((1 - time) / fall, 1)
    drift = time * random.uniform(-22 if length > RATE / 2 else -10, 8)
    drift += wander(random, length, 2 + 12 * length // RATE) * random.uniform(0, 2)
    shape = np.sin(edges * np.pi / 2) ** random.uniform(0.6, 1.6) + max(
        random.uniform(-0.3, 0.4), 0
    )
    return faded(np.asarray(shape * amplitude(drift), np.float32), STEP)


def _wheeze(random: Random, length: int) -> Samples:
    """One to three gliding tones, each with a few harmonics."""
    sound = np.zeros(length, np.float32)
    for _ in range(random.integers(1, 4)):
        glide = wander(random, length, 3) * random.uniform(0, 0.12)
        glide += wander(random, length, 40 * length // RATE) * random.uniform(0, 0.015)
        phase = np.cumsum(log_uniform(random, 280, 1600) * np.exp(glide) * (2 * np.pi / RATE))
        strength, decay = random.uniform(0.3, 1), random.uniform(0.05, 0.45)
        for harmonic in range(random.integers(1, 4)):
            sound += strength * decay**harmonic * np.sin((harmonic + 1) * phase)
    return sound
