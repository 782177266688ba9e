"""Sounds that are neither speech nor breath."""

from collections.abc import Sequence

import numpy as np
import soxr

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    OCTAVES,
    Random,
    amplitude,
    at_level,
    coloured_noise,
    colouring,
    filtered,
    log_uniform,
    wander,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Source
from breathbench_plugins.neural.spectrum import RATE


def draw_noise(
    random: Random, length: int, real: Sequence[Source], restless: float = 0.3
) -> Samples:
    """At unit level. `restless` is the chance that it surges or knocks."""
    kind = random.random() / restless
    if real and random.random() < 0.4:
        samples, speed = (
            real[int(random.integers(len(real)))].samples,
            log_uniform(random, 0.6, 1.6),
        )
        needed = int(length * speed) + 1
        start = int(random.integers(max(len(samples) - needed, 0) + 1))
        sound = soxr.resample(samples[start : start + needed], RATE * speed, RATE, "QQ")
        sound = at_level(filtered(np.resize(sound, length), colouring(random, 3)), 1)
    else:
        sound = steady_noise(random, length)
    if kind < 0.6:
        sound = _surging(random, sound)
    if random.random() < 0.15:
        phase = np.arange(length, dtype=np.float32) * (2 * np.pi / RATE)
        pitch = random.choice([50, 60, 100, 120, log_uniform(random, 100, 4000)])
        for harmonic in range(1, 4):
            sound += np.sin(phase * float(pitch * harmonic)) * log_uniform(random, 0.05, 3)
    if 0.5 < kind < 1:
        sound += _knocks(random, length) * log_uniform(random, 2, 200)
    return at_level(sound, 1)


def steady_noise(random: Random, length: int) -> Samples:
    """White, pink, brown or in between, at unit level."""
    slope = amplitude(OCTAVES * random.uniform(-7, 1.5))
    return at_level(
        coloured_noise(random, length, slope * colouring(random, random.random() * 4)), 1
    )


def _surging(random: Random, sound: Samples) -> Samples:
    """Wind, waves or traffic: rougher than a breath, and without its resonances."""
    seconds = len(sound) / RATE
    level = wander(random, len(sound), 2 + int(seconds / log_uniform(random, 0.4, 3)))
    level *= random.uniform(2, 10)
    level += wander(random, len(sound), int(seconds * 30)) * random.uniform(0.5, 2.5)
    lull = filtered(sound, colouring(random, 3)) * np.float32(log_uniform(random, 0.1, 1))
    return np.asarray(sound * amplitude(level) + lull, np.float32)


def _knocks(random: Random, length: int) -> Samples:
    """Ticks, crackles and taps: sudden, and soon gone."""
    sound = np.zeros(length, np.float32)
    gap, decay = log_uniform(random, 0.15, 2) * RATE, log_uniform(random, 0.001, 0.04) * RATE
    regular, timbre = (
        random.random() < 0.5,
        colouring(random, 8) * amplitude(random.normal(0, 4, len(OCTAVES))),
    )
    attack = log_uniform(random, 0.001, 0.12) * RATE
    time = np.arange(int(attack + 8 * decay)) - attack
    envelope = np.exp(np.minimum(4 * time / attack, -time / decay))
    start = int(random.uniform(0, gap))
    while start < length:
        size = min(len(envelope), length - start)
        knock = at_level(coloured_noise(random, size, timbre), 1) * envelope[:size]
        sound[start : start + size] += knock * amplitude(random.normal(0, 2 if regular else 7))
        start += 1 + int(gap if regular else random.exponential(gap))
    return sound
