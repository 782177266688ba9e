"""What a room, a microphone and a recorder do to sound. None of it moves a label."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    Random,
    amplitude,
    at_level,
    colouring,
    filtered,
    log_uniform,
)
from breathbench_plugins.neural.spectrum import RATE, STEP


def through_channel(random: Random, sound: Samples) -> Samples:
    if random.random() < 0.08:
        limit = np.abs(sound).max() * np.float32(amplitude(random.uniform(-30, -3)))
        sound = sound.clip(-limit, limit)
    response = colouring(random, random.uniform(0, 4))
    if random.random() < 0.25:
        cutoff = (
            random.uniform(3400, 4000) if random.random() < 0.65 else random.uniform(4000, 7500)
        )
        response *= np.clip((cutoff - FREQUENCIES) / random.uniform(80, 300), 0, 1)
    if random.random() < 0.15:
        response *= np.minimum(FREQUENCIES / random.uniform(100, 400), 1) ** 4
    sound = filtered(sound, response, _room(random) if random.random() < 0.25 else None)
    if random.random() < 0.12:
        sound = _gated(random, sound)
    if random.random() < 0.12:  # a quiet recording in 16 bits
        step = np.abs(sound).max() / np.float32(log_uniform(random, 150, 3000))
        sound = np.round(sound / step) if step else sound
    return sound


def _gated(random: Random, sound: Samples) -> Samples:
    """Noise suppression: what is quiet is made quieter still."""
    power = uniform_filter1d(np.square(sound).reshape(-1, STEP).mean(axis=1), 5).clip(1e-30)
    threshold = np.percentile(power, random.uniform(8, 30)) * random.uniform(1, 4)
    gain = np.clip(power / threshold, amplitude(-random.uniform(6, 30)), 1)
    return np.asarray(sound * uniform_filter1d(np.repeat(gain, STEP), STEP), np.float32)


def _room(random: Random) -> Samples:
    """The direct sound, then a tail that falls by 60 dB."""
    length = int(random.uniform(0.15, 0.8) * RATE)
    tail = random.standard_normal(length, np.float32) * amplitude(np.linspace(0, -60, length))
    echo = at_level(tail.astype(np.float32), amplitude(random.uniform(-18, 2)) / np.sqrt(length))
    echo[0] = 1
    return echo
