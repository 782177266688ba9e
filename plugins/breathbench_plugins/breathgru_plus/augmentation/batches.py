"""Batches for the network: scenes, with noise, through a microphone and a recorder."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np
from scipy.ndimage import uniform_filter1d

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.noises import draw_noise, gusts
from breathbench_plugins.breathgru_plus.augmentation.scenes import Scenes
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    Random,
    T,
    amplitude,
    at_level,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Scene, Source
from breathbench_plugins.breathgru_plus.inference import features
from breathbench_plugins.neural.optimiser import Excerpt
from breathbench_plugins.neural.spectrum import STEP, Frames, mel_filters, mel_power
from breathbench_plugins.neural.targets import BACKGROUND, BREATH, COUGH, SPEECH, Targets

# Frames in an excerpt, up to a whole window. A few sizes, so that torch can reuse its plans.
_LENGTHS = (30, 100, 200, 200, 300, 400, 400, 400, 600, 600, 600, 800, 800, 800)
_LONGEST = max(_LENGTHS) * STEP
# The loss of a false alarm in noise alone, and of a missed breath or cough, against others.
_NOISE_WEIGHT, _EVENT_WEIGHT = 4, 1.5


class _Recent(Generic[T]):
    """Draws each thing `uses` times on average, since making it costs more than using it."""

    def __init__(self, uses: float, size: int) -> None:
        self._uses, self._size, self._kept = uses, size, list[T]()

    def draw(self, random: Random, make: Callable[[], T]) -> T:
        if len(self._kept) == self._size and not random.chance(1 / self._uses):
            return random.pick(self._kept)
        self._kept = [*self._kept, make()][-self._size :]
        return self._kept[-1]


class Batches:
    def __init__(
        self, sources: Sequence[Source], rooms: Sequence[Samples], augment: float, bands: int
    ) -> None:
        self._scenes, self._augment, self._bands = Scenes(sources, rooms), augment, bands
        self._recent = defaultdict[tuple[int, bool], _Recent[Scene]](lambda: _Recent(3, 64))
        self._recent_noises, self._rumbles = _Recent[Samples](16, 128), _Recent[Samples](25, 16)
        self._silences = [clip for source in sources for clip in source.backgrounds(100)]
        self._noises = []
        for source in sources:
            if (source.targets & BACKGROUND).all():  # noise alone, drawn more often if it is long
                for clip in source.backgrounds(50):
                    self._noises += [clip] * (1 + len(source.targets) // 1500)

    def draw(self, generator: np.random.Generator, total: float) -> list[Excerpt]:
        """Excerpts of one length, with up to about `total` frames in all."""
        random = Random(generator.bit_generator)
        frames = random.pick(_LENGTHS)
        drawn = [self._excerpt(random, frames) for _ in range(math.ceil(total / max(frames, 150)))]
        rows = features(np.stack([power for power, _ in drawn]))
        return [Excerpt(row, t, _weights(t)) for row, (_, t) in zip(rows, drawn, strict=True)]

    def _excerpt(self, random: Random, frames: int) -> tuple[Frames, Targets]:
        if not random.chance(self._augment):
            sound, targets = self._scenes.recorded(random, frames)
            return _spectrogram(sound, self._bands), targets
        if random.chance(0.1):
            sound, targets = Scene.labelled(self._noise(random, frames), BACKGROUND)
        else:
            conversation = random.chance(0.2)
            sound, targets = self._scene(random, frames, conversation)
            if random.chance(0.65):  # an event keeps its label even if this drowns it
                harsh = (targets == SPEECH).any() and random.chance(0.45)
                snr = random.uniform(-5, 12) if harsh else random.uniform(12, 42)
                if conversation:  # or noise alone would turn a reader's pauses into speech
                    snr = random.uniform(28, 45)
                sound = sound + self._noise(random, frames) * amplitude(-snr)
            if random.chance(0.15) and (targets == SPEECH).mean() > 0.1:  # distant voices
                voices, said = self._scene(random, frames)
                voices = at_level(voices, random.gain(-42, -24))
                if (said == SPEECH).mean() > 0.3:
                    sound = sound + voices
        if random.chance(0.15):  # rumble, which may be far louder than the voice
            rumble = self._rumbles.draw(
                random, lambda: gusts(random, _LONGEST, random.log_uniform(20, 100))
            )
            sound = sound + rumble[: len(sound)] * random.gain(-15, 20)
        power = _through_channel(random, sound, self._bands)
        if random.chance(0.06):  # a recorder's or an editor's digital silence at one end
            count = int(random.integers(1, frames // 3))
            end = random.pick([slice(count), slice(-count, None)])
            targets = targets.copy()
            power[end], targets[end] = 0, BACKGROUND
        return power, targets

    def _scene(self, random: Random, frames: int, conversation: bool = False) -> Scene:
        recent = self._recent[frames, conversation]
        return recent.draw(random, lambda: self._scenes.altered(random, frames, conversation))

    def _noise(self, random: Random, frames: int) -> Samples:
        real = self._silences if random.chance(0.25) else self._noises
        noise = self._recent_noises.draw(random, lambda: draw_noise(random, _LONGEST, real))
        start = int(random.integers(_LONGEST - frames * STEP + 1))
        return noise[start : start + frames * STEP]


def _weights(targets: Targets) -> Frames:
    usual = _NOISE_WEIGHT if (targets == BACKGROUND).all() else 1
    events = (targets == BREATH) | (targets == COUGH)
    return np.where(events, _EVENT_WEIGHT, usual).astype(np.float32)


def _spectrogram(sound: Samples, bands: int) -> Frames:
    """A scene's mel power, with a row for each target."""
    return mel_power(sound[STEP // 2 :], bands)


def _through_channel(random: Random, sound: Samples, bands: int) -> Frames:
    """The spectrogram of a poor recording of it. Filters work on that, where they cost little."""
    if random.chance(0.1):
        limit = np.abs(sound).max() * random.gain(-25, -3)
        sound = sound.clip(-limit, limit)
    if random.chance(0.08):  # a quiet recording in 16 bits
        step = np.abs(sound).max() / random.log_uniform(100, 3000)
        sound = np.round(sound / step) if step else sound
    response = random.colouring(random.uniform(0, 4))
    if random.chance(0.25):
        cutoff = random.pick([random.uniform(3400, 4000), random.uniform(4000, 7800)])
        depth = random.uniform(25, 90)
        response *= amplitude(np.clip((cutoff - FREQUENCIES) / 400, -1, 0) * depth)
    if random.chance(0.2):
        response *= np.clip(FREQUENCIES / random.uniform(100, 400), 0.1, 1) ** 3
    filters = mel_filters(bands)
    gains = (response**2 @ filters / filters.sum(axis=0)).astype(np.float32)
    power: Frames = _spectrogram(sound, bands) * gains
    if random.chance(0.18):
        power *= _suppression(random, power)
    if random.chance(0.1):  # automatic gain control
        level = uniform_filter1d(power.mean(axis=1), int(random.log_uniform(5, 100))).clip(1e-20)
        power *= (level / level.max() + 1e-3)[:, None] ** -random.uniform(0.1, 0.6)
    return power


def _suppression(random: Random, power: Frames) -> Frames:
    """Gains that make what is quiet quieter still, band by band or as a gate."""
    heard = power if random.chance(0.6) else power.mean(axis=1, keepdims=True)
    heard = uniform_filter1d(heard, int(random.integers(2, 7)), axis=0).clip(1e-20)
    floor = np.sort(heard[::4], axis=0)[int(len(heard) / 4 * random.uniform(0.05, 0.2))]
    gain = np.minimum(heard / (floor * random.uniform(1.5, 5)), 1)
    least = amplitude(-2 * random.uniform(6, 30))
    return np.asarray(np.maximum(gain ** random.uniform(1, 4), least), np.float32)
