"""Sounds that are neither speech, breath nor cough."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.channel import in_room
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    OCTAVES,
    Random,
    amplitude,
    at_level,
    at_speed,
    choice,
    coloured_noise,
    colouring,
    faded,
    filtered,
    log_uniform,
    wander,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Clip
from breathbench_plugins.neural.spectrum import RATE, STEP


def draw_noise(random: Random, length: int, real: Sequence[Clip]) -> Samples:
    """At unit level: recorded or steady, and now and then with other sounds on top."""
    if real and random.random() < 0.55:
        (source, start, stop), speed = choice(random, real), log_uniform(random, 0.6, 1.7)
        needed = int(length * speed / STEP) + 2
        start = int(random.integers(start, max(stop - needed, start) + 1))
        sound = at_speed(source.cut(start, min(start + needed, stop)).sound, speed)
        sound = np.resize(np.concatenate([sound, sound[::-1]]), length)
        sound = filtered(sound, colouring(random, random.uniform(0, 5)))
    else:
        slope = amplitude(OCTAVES * random.uniform(-7, 1.5))
        sound = coloured_noise(random, length, slope * colouring(random, random.uniform(0, 4)))
    sound = at_level(sound, 1)
    if random.random() < 0.17:
        sound = _surging(random, sound)
    if random.random() < 0.12:
        pitch = random.choice([50, 60, 100, 120, log_uniform(random, 30, 4000)])
        sound += _harmonics(random, np.full(length, pitch)) * log_uniform(random, 0.1, 3)
    if random.random() < 0.1:
        sound += _tones(random, length) * log_uniform(random, 0.5, 30)
    if random.random() < 0.3:
        sound += _knocks(random, length) * log_uniform(random, 1, 60)
    if random.random() < 0.15:
        sound += _struck(random, length) * log_uniform(random, 0.4, 10)
    if random.random() < 0.2:
        sound += _rustle(random, length) * log_uniform(random, 0.5, 10)
    if random.random() < 0.1:
        sound += gusts(random, length, log_uniform(random, 50, 200)) * log_uniform(random, 1, 30)
    if random.random() < 0.1:
        sound += bumps(random, length) * log_uniform(random, 1, 30)
    if random.random() < 0.1:  # a machine repeats itself
        sound = np.resize(sound[-int(log_uniform(random, 0.1, 1) * RATE) :], length)
    if random.random() < 0.2:
        sound = in_room(random, sound, (), random.uniform(-8, 10))
    return at_level(sound, 1)


def _harmonics(random: Random, pitch: NDArray[np.float64]) -> Samples:
    phase = (np.cumsum(pitch / RATE) % 1 * (2 * np.pi)).astype(np.float32)
    count = int(np.clip(RATE / 2 / pitch.max(), 1, random.integers(1, 9)))
    waves = [np.sin(phase * (n + 1)) * log_uniform(random, 0.05, 1) for n in range(count)]
    return np.asarray(np.sum(waves, axis=0), np.float32)


def _tones(random: Random, length: int) -> Samples:
    """Beeps and notes, which hold their pitch, and squeaks and chirps, higher than a voice."""
    sound, start = np.zeros(length, np.float32), 0
    usual, seconds = log_uniform(random, 150, 4000), log_uniform(random, 0.06, 0.8)
    while (start := start + int(random.exponential(2 * seconds) * RATE)) < length - STEP:
        size = min(int(seconds * random.uniform(0.5, 1.5) * RATE), length - start)
        glide = wander(random, size, 4) * (random.uniform(0, 0.15) if usual > 700 else 0)
        note = _harmonics(random, usual * np.exp(glide + random.normal(0, 0.2)).astype(float))
        note *= amplitude(np.linspace(0, random.uniform(-30, 0), size))
        sound[start : start + size] += faded(note, STEP)
        start += size // 2
    return sound


def gusts(random: Random, length: int, corner: float) -> Samples:
    """Air or handling on a microphone: rough, at unit level, and mostly below `corner` Hz."""
    spectrum = 1 / (1 + (FREQUENCIES / corner) ** random.uniform(2, 3.5))
    level = wander(random, length, int(length / RATE * log_uniform(random, 1, 6)))
    level = level * random.uniform(0, 9) + wander(random, length, 25 * length // RATE) * 3
    return at_level(coloured_noise(random, length, spectrum) * amplitude(level), 1)


def bumps(random: Random, length: int) -> Samples:
    """A microphone that is worn or handled: rumble, in which thuds stand out. At unit level."""
    jolts = np.maximum(wander(random, length, int(length / RATE * log_uniform(random, 3, 20))), 0)
    rumble = gusts(random, length, log_uniform(random, 25, 150))
    return at_level(rumble * amplitude(jolts * random.uniform(2, 12)), 1)


def _rustle(random: Random, length: int) -> Samples:
    """Paper, cloth, water or a creak: bouts of tiny clicks, as restless as speech but unvoiced."""
    sound, rate = np.zeros(length, np.float32), log_uniform(random, 15, 600)
    for _ in range(random.integers(1, 4)):
        bouts = wander(random, length, int(length / RATE * log_uniform(random, 1, 10)))
        if random.random() < 0.3:  # a creak's clicks are regular, and slower than a voice's
            pace = log_uniform(random, 10, 60) * amplitude(2 * bouts)
            count = np.cumsum(pace / RATE, dtype=float)
            clicks = np.diff(count.astype(int), prepend=0).astype(np.float32)
        else:
            clicks = random.standard_normal(length, np.float32) ** 3
            clicks *= random.random(length, np.float32) < rate / RATE
        clicks *= amplitude(4 * bouts) * (bouts > random.uniform(-1, 1))
        ringing = amplitude(random.normal(0, 4, len(OCTAVES)))
        sound += at_level(filtered(clicks, colouring(random, 9) * ringing), 1)
    return at_level(sound, 1)


def _surging(random: Random, sound: Samples) -> Samples:
    """Wind, waves or traffic: rougher than a breath, and without its resonances."""
    seconds = len(sound) / RATE
    level = wander(random, len(sound), 2 + int(seconds / log_uniform(random, 0.4, 3)))
    level *= random.uniform(2, 10)
    level += wander(random, len(sound), int(seconds * 30)) * random.uniform(0.5, 2.5)
    lull = filtered(sound, colouring(random, 3)) * np.float32(log_uniform(random, 0.1, 1))
    return np.asarray(sound * amplitude(level) + lull, np.float32)


def _struck(random: Random, length: int) -> Samples:
    """A clock, a footstep or crockery: a few quick blows that ring as briefly as a syllable."""
    time, lowest = np.arange(RATE // 2, dtype=np.float32) / RATE, log_uniform(random, 100, 1200)
    ring = random.standard_normal(len(time)) * np.exp(-time / log_uniform(random, 0.002, 0.03))
    ring *= log_uniform(random, 0.03, 1)
    for _ in range(random.integers(3, 14)):
        pitch, decay = log_uniform(random, lowest, 6 * lowest), log_uniform(random, 0.008, 0.08)
        ring += np.sin(2 * np.pi * pitch * time) * np.exp(-time / decay) * random.uniform(0.1, 1)
    gap, regular = log_uniform(random, 0.2, 1.5) * RATE, random.random() < 0.6
    spread = int(log_uniform(random, 0.03, 0.15) * RATE)
    delays = random.integers(spread, size=random.integers(1, 5))
    sound, start = np.zeros(length + RATE, np.float32), int(random.uniform(0, gap))
    while start < length:
        for at in start + delays:
            sound[at : at + len(ring)] += ring * amplitude(random.normal(0, 3))
        start += int(gap if regular else random.exponential(gap)) + 1
    return at_level(filtered(sound[:length], colouring(random, 4)), 1)


def _knocks(random: Random, length: int) -> Samples:
    """Ticks, crackles, taps and thumps: sudden, and soon gone."""
    sound = np.zeros(length, np.float32)
    gap, decay = log_uniform(random, 0.08, 3) * RATE, log_uniform(random, 0.001, 0.08) * RATE
    regular, slope = random.random() < 0.45, OCTAVES * random.uniform(-9, 3)
    ringing = random.normal(0, random.uniform(2, 12), len(OCTAVES))
    timbre = colouring(random, 6) * amplitude(slope + ringing)
    attack = log_uniform(random, 0.001, 0.05) * RATE
    time = np.arange(int(attack + 8 * decay)) - attack
    envelope = np.exp(np.minimum(4 * time / attack, -time / decay))
    start = int(random.uniform(0, gap))
    while start < length:
        size = min(len(envelope), length - start)
        knock = at_level(coloured_noise(random, size, timbre), 1) * envelope[:size]
        sound[start : start + size] += knock * amplitude(random.normal(0, 2 if regular else 7))
        start += 1 + int(gap if regular else random.exponential(gap))
    return sound
