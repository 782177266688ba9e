"""What a room, a microphone and a recorder do to sound. None of it moves a label."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import fftconvolve

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    Random,
    amplitude,
    at_level,
    choice,
    colouring,
    log_uniform,
)
from breathbench_plugins.neural.spectrum import RATE, STEP, Frames, mel_filters, mel_power


def in_room(random: Random, sound: Samples, rooms: Sequence[Samples], direct: float) -> Samples:
    """In a measured or synthetic room, whose echo is `direct` dB weaker than the direct sound."""
    if rooms and random.random() < 0.75:
        room = choice(random, rooms)
        echo = room[np.abs(room).argmax() :][: RATE * 7 // 10].copy()
    else:
        length = int(random.uniform(0.15, 0.8) * RATE)
        echo = (random.standard_normal(length) * amplitude(np.linspace(0, -60, length))).astype(
            np.float32
        )
    echo[:16] = 0
    echo = at_level(echo, amplitude(-direct) / np.sqrt(len(echo)))
    echo[0] = 1
    wet: Samples = fftconvolve(sound, echo)[: len(sound)] / np.linalg.norm(echo)
    return wet


def spectrogram(sound: Samples, bands: int) -> Frames:
    """A scene's mel power, with a row for each target."""
    return mel_power(sound[STEP // 2 :], bands)


def through_channel(random: Random, sound: Samples, bands: int) -> Frames:
    """The spectrogram of a poor recording of it. Filters work on that, where they cost little."""
    if random.random() < 0.1:
        limit = np.abs(sound).max() * np.float32(amplitude(random.uniform(-25, -3)))
        sound = sound.clip(-limit, limit)
    if random.random() < 0.08:  # a quiet recording in 16 bits
        step = np.abs(sound).max() / np.float32(log_uniform(random, 100, 3000))
        sound = np.round(sound / step) if step else sound
    response = colouring(random, random.uniform(0, 4))
    if random.random() < 0.25:
        cutoff = choice(random, [random.uniform(3400, 4000), random.uniform(4000, 7800)])
        depth = random.uniform(25, 90)
        response *= amplitude(np.clip((cutoff - FREQUENCIES) / 400, -1, 0) * depth)
    if random.random() < 0.2:
        response *= np.clip(FREQUENCIES / random.uniform(100, 400), 0.1, 1) ** 3
    filters = mel_filters(bands)
    gains = (response**2 @ filters / filters.sum(axis=0)).astype(np.float32)
    power: Frames = spectrogram(sound, bands) * gains
    if random.random() < 0.18:
        power *= _suppression(random, power)
    if random.random() < 0.1:  # automatic gain control
        level = uniform_filter1d(power.mean(axis=1), int(log_uniform(random, 5, 100))).clip(1e-20)
        power *= (level / level.max() + 1e-3)[:, None] ** np.float32(-random.uniform(0.1, 0.6))
    return power


def _suppression(random: Random, power: Frames) -> Frames:
    """Gains that make what is quiet quieter still, band by band or as a gate."""
    heard = power if random.random() < 0.6 else power.mean(axis=1, keepdims=True)
    heard = uniform_filter1d(heard, int(random.integers(2, 7)), axis=0).clip(1e-20)
    floor = np.sort(heard[::4], axis=0)[int(len(heard) / 4 * random.uniform(0.05, 0.2))]
    gain = np.minimum(heard / (floor * np.float32(random.uniform(1.5, 5))), 1)
    least = amplitude(-2 * random.uniform(6, 30))
    return np.asarray(np.maximum(gain ** np.float32(random.uniform(1, 4)), least), np.float32)
