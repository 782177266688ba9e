"""Sounds that are neither speech, breath nor cough, and the echo of a room."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    OCTAVES,
    Random,
    amplitude,
    at_level,
    at_speed,
    faded,
    filtered,
    looped,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Clip
from breathbench_plugins.neural.spectrum import RATE, STEP


def draw_noise(random: Random, length: int, real: Sequence[Clip]) -> Samples:
    """At unit level: recorded or steady, and now and then with other sounds on top."""
    if real and random.chance(0.55):
        clip, speed = random.pick(real), random.log_uniform(0.6, 1.7)
        part = clip.excerpt(random, int(length * speed / STEP) + 2)
        sound = looped(at_speed(part.sound, speed), length)
        sound = filtered(sound, random.colouring(random.uniform(0, 5)))
    else:
        slope = amplitude(OCTAVES * random.uniform(-7, 1.5))
        sound = random.noise(length, slope * random.colouring(random.uniform(0, 4)))
    sound = at_level(sound, 1)
    if random.chance(0.17):
        sound = _surging(random, sound)
    if random.chance(0.12):
        pitch = random.choice([50, 60, 100, 120, random.log_uniform(30, 4000)])
        sound += _harmonics(random, np.full(length, pitch)) * random.log_uniform(0.1, 3)
    if random.chance(0.1):
        sound += _tones(random, length) * random.log_uniform(0.5, 30)
    if random.chance(0.3):
        sound += _knocks(random, length) * random.log_uniform(1, 60)
    if random.chance(0.15):
        sound += _struck(random, length) * random.log_uniform(0.4, 10)
    if random.chance(0.2):
        sound += _rustle(random, length) * random.log_uniform(0.5, 10)
    if random.chance(0.1):
        sound += gusts(random, length, random.log_uniform(50, 200)) * random.log_uniform(1, 30)
    if random.chance(0.1):
        sound += bumps(random, length) * random.log_uniform(1, 30)
    if random.chance(0.1):  # a machine repeats itself
        sound = np.resize(sound[-int(random.log_uniform(0.1, 1) * RATE) :], length)
    if random.chance(0.2):
        sound = in_room(random, sound, (), random.uniform(-8, 10))
    return at_level(sound, 1)


def in_room(random: Random, sound: Samples, rooms: Sequence[Samples], direct: float) -> Samples:
    """In a measured or synthetic room, whose echo is `direct` dB weaker than the direct sound."""
    if rooms and random.chance(0.75):
        room = random.pick(rooms)
        echo = room[np.abs(room).argmax() :][: RATE * 7 // 10].copy()
    else:
        length = int(random.uniform(0.15, 0.8) * RATE)
        decay = amplitude(np.linspace(0, -60, length))
        echo = (random.standard_normal(length) * decay).astype(np.float32)
    echo[:16] = 0
    echo = at_level(echo, amplitude(-direct) / np.sqrt(len(echo)))
    echo[0] = 1
    wet: Samples = fftconvolve(sound, echo)[: len(sound)] / np.linalg.norm(echo)
    return wet


def _harmonics(random: Random, pitch: NDArray[np.float64]) -> Samples:
    phase = (np.cumsum(pitch / RATE) % 1 * (2 * np.pi)).astype(np.float32)
    count = int(np.clip(RATE / 2 / pitch.max(), 1, random.integers(1, 9)))
    waves = [np.sin(phase * (n + 1)) * random.log_uniform(0.05, 1) for n in range(count)]
    return np.asarray(np.sum(waves, axis=0), np.float32)


def _tones(random: Random, length: int) -> Samples:
    """Beeps and notes, which hold their pitch, and squeaks and chirps, higher than a voice."""
    sound, start = np.zeros(length, np.float32), 0
    usual, seconds = random.log_uniform(150, 4000), random.log_uniform(0.06, 0.8)
    while (start := start + int(random.exponential(2 * seconds) * RATE)) < length - STEP:
        size = min(int(seconds * random.uniform(0.5, 1.5) * RATE), length - start)
        glide = random.wander(size, 4) * (random.uniform(0, 0.15) if usual > 700 else 0)
        note = _harmonics(random, usual * np.exp(glide + random.normal(0, 0.2)).astype(float))
        note *= amplitude(np.linspace(0, random.uniform(-30, 0), size))
        sound[start : start + size] += faded(note, STEP)
        start += size // 2
    return sound


def gusts(random: Random, length: int, corner: float) -> Samples:
    """Air or handling on a microphone: rough, at unit level, and mostly below `corner` Hz."""
    spectrum = 1 / (1 + (FREQUENCIES / corner) ** random.uniform(2, 3.5))
    level = random.wander(length, length / RATE * random.log_uniform(1, 6))
    level = level * random.uniform(0, 9) + random.wander(length, 25 * length // RATE) * 3
    return at_level(random.noise(length, spectrum) * amplitude(level), 1)


def bumps(random: Random, length: int) -> Samples:
    """A microphone that is worn or handled: rumble, in which thuds stand out. At unit level."""
    jolts = np.maximum(random.wander(length, length / RATE * random.log_uniform(3, 20)), 0)
    rumble = gusts(random, length, random.log_uniform(25, 150))
    return at_level(rumble * amplitude(jolts * random.uniform(2, 12)), 1)


def _rustle(random: Random, length: int) -> Samples:
    """Paper, cloth, water or a creak: bouts of tiny clicks, as restless as speech but unvoiced."""
    sound, rate = np.zeros(length, np.float32), random.log_uniform(15, 600)
    for _ in range(random.integers(1, 4)):
        bouts = random.wander(length, length / RATE * random.log_uniform(1, 10))
        if random.chance(0.3):  # a creak's clicks are regular, and slower than a voice's
            pace = random.log_uniform(10, 60) * amplitude(2 * bouts)
            count = np.cumsum(pace / RATE, dtype=float)
            clicks = np.diff(count.astype(int), prepend=0).astype(np.float32)
        else:
            clicks = random.standard_normal(length, np.float32) ** 3
            clicks *= random.random(length, np.float32) < rate / RATE
        clicks *= amplitude(4 * bouts) * (bouts > random.uniform(-1, 1))
        ringing = amplitude(random.normal(0, 4, len(OCTAVES)))
        sound += at_level(filtered(clicks, random.colouring(9) * ringing), 1)
    return at_level(sound, 1)


def _surging(random: Random, sound: Samples) -> Samples:
    """Wind, waves or traffic: rougher than a breath, and without its resonances."""
    seconds = len(sound) / RATE
    level = random.wander(len(sound), 2 + int(seconds / random.log_uniform(0.4, 3)))
    level *= random.uniform(2, 10)
    level += random.wander(len(sound), seconds * 30) * random.uniform(0.5, 2.5)
    lull = filtered(sound, random.colouring(3)) * random.log_uniform(0.1, 1)
    return np.asarray(sound * amplitude(level) + lull, np.float32)


def _struck(random: Random, length: int) -> Samples:
    """A clock, a footstep or crockery: a few quick blows that ring as briefly as a syllable."""
    time, lowest = np.arange(RATE // 2, dtype=np.float32) / RATE, random.log_uniform(100, 1200)
    ring = random.standard_normal(len(time)) * np.exp(-time / random.log_uniform(0.002, 0.03))
    ring *= random.log_uniform(0.03, 1)
    for _ in range(random.integers(3, 14)):
        pitch, decay = random.log_uniform(lowest, 6 * lowest), random.log_uniform(0.008, 0.08)
        ring += np.sin(2 * np.pi * pitch * time) * np.exp(-time / decay) * random.uniform(0.1, 1)
    gap, regular = random.log_uniform(0.2, 1.5) * RATE, random.chance(0.6)
    spread = int(random.log_uniform(0.03, 0.15) * RATE)
    delays = random.integers(spread, size=random.integers(1, 5))
    sound, start = np.zeros(length + RATE, np.float32), int(random.uniform(0, gap))
    while start < length:
        for at in start + delays:
            sound[at : at + len(ring)] += ring * amplitude(random.normal(0, 3))
        start += int(gap if regular else random.exponential(gap)) + 1
    return at_level(filtered(sound[:length], random.colouring(4)), 1)


def _knocks(random: Random, length: int) -> Samples:
    """Ticks, crackles, taps and thumps: sudden, and soon gone."""
    sound = np.zeros(length, np.float32)
    gap, decay = random.log_uniform(0.08, 3) * RATE, random.log_uniform(0.001, 0.08) * RATE
    regular, slope = random.chance(0.45), OCTAVES * random.uniform(-9, 3)
    ringing = random.normal(0, random.uniform(2, 12), len(OCTAVES))
    timbre = random.colouring(6) * amplitude(slope + ringing)
    attack = random.log_uniform(0.001, 0.05) * RATE
    time = np.arange(int(attack + 8 * decay)) - attack
    envelope = np.exp(np.minimum(4 * time / attack, -time / decay))
    start = int(random.uniform(0, gap))
    while start < length:
        size = min(len(envelope), length - start)
        knock = at_level(random.noise(size, timbre), 1) * envelope[:size]
        sound[start : start + size] += knock * amplitude(random.normal(0, 2 if regular else 7))
        start += 1 + int(gap if regular else random.exponential(gap))
    return sound
