"""Breaths and coughs to paste: real ones from the labels, and synthetic breaths and wheezes."""

from collections.abc import Sequence

import numpy as np

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.noises import gusts
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    OCTAVES,
    Random,
    Spectrum,
    amplitude,
    at_level,
    faded,
    filtered,
    rms,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Clip, Scene
from breathbench_plugins.neural.spectrum import RATE, STEP
from breathbench_plugins.neural.targets import BACKGROUND, BREATH


def draw_breath(random: Random, real: Sequence[Clip], frames: int) -> Scene:
    """At unit level, and of about so many frames at most."""
    if real and random.chance(0.85):
        clip = random.pick(real)
        if clip.stop - clip.start < 1.5 * frames and random.chance(0.6):
            sound, targets = draw_event(random, clip)
        else:
            sound, targets = clip.excerpt(random, frames).at_speed(random.log_uniform(0.8, 1.25))
            sound = at_level(sound, 1)
            if random.chance(0.5):
                sound = sound * _envelope(random, len(sound))
            sound = faded(sound, int(random.log_uniform(0.003, 0.03) * RATE))
        if random.chance(0.5):
            sound = filtered(sound, random.colouring(3) * _high_pass(random))
    else:
        spectrum, blend = _airway(random), np.linspace(0, random.random(), frames * STEP)
        first, last = (  # the mouth moves
            at_level(random.noise(len(blend), spectrum * random.colouring(3)), 1) for _ in range(2)
        )
        sound = (np.sqrt(1 - blend) * first + np.sqrt(blend) * last).astype(np.float32)
        sound, targets = Scene.labelled(sound * _envelope(random, len(sound)), BREATH)
    sound = at_level(sound, 1)
    kind = random.random()
    envelope = np.repeat(sound.reshape(-1, STEP).std(axis=1) * (targets == BREATH), STEP)
    if kind < 0.08:
        sound += at_level(_wheeze(random, len(sound)) * envelope, random.gain(-12, 6))
    elif kind < 0.2:  # it blows on the microphone
        wind = gusts(random, len(sound), random.log_uniform(80, 700))
        sound += at_level(wind * envelope, random.gain(0, 18))
    return Scene(at_level(sound, 1), targets)


def draw_event(random: Random, clip: Clip) -> Scene:
    """A whole breath or cough at unit level, cut at its edges or with its natural rise and fall."""
    source, start, stop = clip
    level, natural = rms(source.cut(start, stop).sound), random.chance(0.65)
    before, after = random.integers(2, 12, 2) if natural else (0, 0)
    sound, targets = source.cut(max(start - before, 0), stop + after)
    fade = int(min(before, after) * STEP + random.log_uniform(0.002, 0.01) * RATE)
    targets[: min(start, before)] = BACKGROUND
    scene = Scene(faded(sound, fade) / max(level, 1e-12), targets)
    return scene.at_speed(random.log_uniform(0.8, 1.25))


def _high_pass(random: Random) -> Spectrum:
    """Keeps a faint breath's hum from growing with it."""
    gain: Spectrum = 1 / (1 + (random.log_uniform(80, 600) / np.maximum(FREQUENCIES, 1)) ** 2)
    return gain


def _airway(random: Random) -> Spectrum:
    """Turbulence through the resonances of an open vocal tract."""
    decibels = np.maximum(OCTAVES - random.uniform(0, 2), 0) * random.uniform(-14, 1)
    for low, high in ((400, 1100), (1200, 2000), (2200, 3100), (3300, 4600), (4800, 7000)):
        distance = (FREQUENCIES - random.uniform(low, high)) / random.uniform(80, 450)
        decibels += random.uniform(2, 17) / (1 + distance**2)
    spectrum: Spectrum = amplitude(decibels) * _high_pass(random) * random.colouring(2)
    return spectrum


def _envelope(random: Random, length: int) -> Samples:
    """From a soft swell to a gasp that starts at once and dies away."""
    time = np.linspace(0, 1, length, dtype=np.float32)
    rise, fall = random.log_uniform(0.05, 0.6), random.log_uniform(0.05, 0.6)
    edges = np.minimum(time / rise, 1) * np.minimum((1 - time) / fall, 1)
    drift = time * random.uniform(-16 if length > RATE / 2 else -8, 8)
    drift += random.wander(length, 2 + 12 * length // RATE) * random.uniform(0, 2)
    shape = np.sin(edges * np.pi / 2) ** random.uniform(0.6, 1.3) + random.uniform(0.1, 0.4)
    return faded(np.asarray(shape * amplitude(drift), np.float32), STEP)


def _wheeze(random: Random, length: int) -> Samples:
    """One to three gliding tones, each with a few harmonics."""
    sound = np.zeros(length, np.float32)
    for _ in range(random.integers(1, 4)):
        glide = random.wander(length, 3) * random.uniform(0, 0.12)
        glide += random.wander(length, 40 * length // RATE) * random.uniform(0, 0.015)
        phase = np.cumsum(random.log_uniform(280, 1600) * np.exp(glide) * (2 * np.pi / RATE))
        strength, decay = random.uniform(0.3, 1), random.uniform(0.05, 0.45)
        for harmonic in range(random.integers(1, 4)):
            sound += strength * decay**harmonic * np.sin((harmonic + 1) * phase)
    return sound
