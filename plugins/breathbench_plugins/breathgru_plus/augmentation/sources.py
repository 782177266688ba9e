"""Labelled recordings, measured once for all that is later cut from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    Random,
    Spectrum,
    at_speed,
    power_spectra,
    rms,
)
from breathbench_plugins.neural.corpus import Labelled, Stored
from breathbench_plugins.neural.spectrum import STEP
from breathbench_plugins.neural.targets import ANY, BACKGROUND, SPEECH, Targets, runs

_VOICE_BAND = (FREQUENCIES > 400) & (FREQUENCIES < 5000)


class Scene(NamedTuple):
    """STEP samples for each target, whose frame is centred in them."""

    sound: Samples
    targets: Targets

    @classmethod
    def labelled(cls, sound: Samples, target: int) -> Scene:
        return cls(sound, np.full(len(sound) // STEP, target, np.uint8))

    @classmethod
    def joined(cls, parts: Sequence[Scene], frames: int | None = None) -> Scene:
        """End to end, and cut to `frames`."""
        targets = np.concatenate([part.targets for part in parts])[:frames]
        return cls(np.concatenate([part.sound for part in parts])[: len(targets) * STEP], targets)

    def times(self, gain: float) -> Scene:
        return Scene(self.sound * np.float32(gain), self.targets)

    def at_speed(self, speed: float) -> Scene:
        sound = at_speed(self.sound, speed)
        frames = (np.arange(len(sound) // STEP) + 0.5) * speed
        return Scene(sound[: len(frames) * STEP], self.targets[frames.astype(int)])


@dataclass(frozen=True)
class Source(Labelled):
    # Of its speech, or of all of it where none is labelled.
    level: float
    room_tone: Spectrum
    phrases: list[tuple[int, int]]

    @classmethod
    def measure(cls, stored: Stored, targets: Targets) -> Source:
        samples = stored[:]
        spectra = power_spectra(samples)
        # In logs, or a hum would decide which frames are the quiet ones.
        order = np.argsort(np.log(spectra + 1e-20).mean(axis=1))
        # The very quietest are often a recorder's fade or digital silence.
        tone = np.sqrt(spectra[order[len(order) // 25 : 1 + len(order) // 10]].mean(axis=0))
        speech = samples[np.repeat(targets == SPEECH, STEP)[: len(samples)]]
        phrases = [(a, b) for a, b in runs(targets == SPEECH) if b - a >= 15]
        return cls(stored, targets, max(rms(speech if phrases else samples), 1e-9), tone, phrases)

    def cut(self, start: int, stop: int) -> Scene:
        """These frames, as far as the recording has them."""
        targets, first = self.targets[start:stop].copy(), start * STEP - STEP // 2
        sound = np.zeros(len(targets) * STEP, np.float32)
        found = self.stored[max(first, 0) : max(first + len(sound), 0)]
        sound[max(-first, 0) :][: len(found)] = found
        return Scene(sound, targets)

    def events(self, target: int) -> list[Clip]:
        """Its breaths or coughs that are long and clear enough to paste."""
        floor = self.room_tone[_VOICE_BAND].mean()
        clips = []
        for start, stop in runs(self.targets == target):
            spectrum = np.sqrt(power_spectra(self.cut(start, stop).sound).mean(axis=0))
            if stop - start >= 15 and spectrum[_VOICE_BAND].mean() > 2.5 * floor:
                clips.append(Clip(self, start, stop))
        return clips

    def backgrounds(self, frames: int) -> list[Clip]:
        """Its stretches of so many frames that hold no event, without their edges."""
        empty = (self.targets & BACKGROUND != 0) & (self.targets != ANY)
        return [Clip(self, a + 3, b - 3) for a, b in runs(empty) if b - a >= frames + 6]


class Clip(NamedTuple):
    source: Source
    start: int
    stop: int

    def excerpt(self, random: Random, frames: int) -> Scene:
        """Any stretch of so many frames, or all of it if it is shorter."""
        start = int(random.integers(self.start, max(self.stop - frames, self.start) + 1))
        return self.source.cut(start, min(start + frames, self.stop))
