"""Batches for the network: scenes, with noise, through a channel."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.channel import spectrogram, through_channel
from breathbench_plugins.breathgru_plus.augmentation.noises import draw_noise, gusts
from breathbench_plugins.breathgru_plus.augmentation.scenes import Scenes
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    Random,
    T,
    amplitude,
    at_level,
    choice,
    log_uniform,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Scene, Source, labelled_as
from breathbench_plugins.breathgru_plus.features import features
from breathbench_plugins.neural.optimiser import Excerpt
from breathbench_plugins.neural.spectrum import STEP, Frames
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
        if len(self._kept) == self._size and random.random() > 1 / self._uses:
            return choice(random, self._kept)
        self._kept = [*self._kept, make()][-self._size :]
        return self._kept[-1]


class Batches:
    def __init__(
        self, sources: Sequence[Source], rooms: Sequence[Samples], augment: float, bands: int
    ) -> None:
        self._scenes, self._augment, self._bands = Scenes(sources, rooms), augment, bands
        self._recent = defaultdict[tuple[int, bool], _Recent[Scene]](lambda: _Recent(3, 64))
        self._recent_noises, self._rumbles = _Recent[Samples](16, 128), _Recent[Samples](25, 16)
        # Recordings of noise alone, and the long silences of the others.
        alone = [s for s in sources if (s.targets & BACKGROUND).all()]
        self._noises = (
            [
                c
                for s in alone
                for c in s.backgrounds(50)
                for _ in range(1 + len(s.targets) // 1500)
            ],
            [clip for source in sources for clip in source.backgrounds(100)],
        )

    def draw(self, random: Random, total: float) -> list[Excerpt]:
        """Excerpts of one length, with up to about `total` frames in all."""
        frames = choice(random, _LENGTHS)
        drawn = [self._excerpt(random, frames) for _ in range(math.ceil(total / max(frames, 150)))]
        rows = features(np.stack([power for power, _ in drawn]))
        return [Excerpt(row, t, _weights(t)) for row, (_, t) in zip(rows, drawn, strict=True)]

    def _excerpt(self, random: Random, frames: int) -> tuple[Frames, Targets]:
        if random.random() >= self._augment:
            sound, targets = self._scenes.recorded(random, frames)
            return spectrogram(sound, self._bands), targets
        if random.random() < 0.1:
            sound, targets = labelled_as(self._noise(random, frames), BACKGROUND)
        else:
            conversation = random.random() < 0.2
            sound, targets = self._scene(random, frames, conversation)
            if random.random() < 0.65:  # an event keeps its label even if this drowns it
                harsh = (targets == SPEECH).any() and random.random() < 0.45
                snr = random.uniform(-5, 12) if harsh else random.uniform(12, 42)
                if conversation:  # or noise alone would turn a reader's pauses into speech
                    snr = random.uniform(28, 45)
                sound = sound + self._noise(random, frames) * np.float32(amplitude(-snr))
            if random.random() < 0.15 and (targets == SPEECH).mean() > 0.1:  # distant voices
                voices, said = self._scene(random, frames)
                level = amplitude(random.uniform(-42, -24)) * ((said == SPEECH).mean() > 0.3)
                sound = sound + at_level(voices, level)
        if random.random() < 0.15:  # rumble, which may be far louder than the voice
            rumble = self._rumbles.draw(
                random, lambda: gusts(random, _LONGEST, log_uniform(random, 20, 100))
            )
            sound = sound + rumble[: len(sound)] * np.float32(amplitude(random.uniform(-15, 20)))
        power = through_channel(random, sound, self._bands)
        if random.random() < 0.06:  # a recorder's or an editor's digital silence at one end
            count = int(random.integers(1, frames // 3))
            end = choice(random, [slice(count), slice(-count, None)])
            targets = targets.copy()
            power[end], targets[end] = 0, BACKGROUND
        return power, targets

    def _scene(self, random: Random, frames: int, conversation: bool = False) -> Scene:
        recent = self._recent[frames, conversation]
        return recent.draw(random, lambda: self._scenes.altered(random, frames, conversation))

    def _noise(self, random: Random, frames: int) -> Samples:
        real = self._noises[random.random() < 0.25]
        noise = self._recent_noises.draw(random, lambda: draw_noise(random, _LONGEST, real))
        start = int(random.integers(_LONGEST - frames * STEP + 1))
        return noise[start : start + frames * STEP]


def _weights(targets: Targets) -> NDArray[np.float32]:
    usual = _NOISE_WEIGHT if (targets == BACKGROUND).all() else 1
    return np.where((targets == BREATH) | (targets == COUGH), _EVENT_WEIGHT, usual).astype(
        np.float32
    )
