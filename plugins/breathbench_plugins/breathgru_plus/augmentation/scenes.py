"""Excerpts to train on: speech with its pauses rewritten, breathing alone, or noise alone."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import soxr

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.breaths import draw_breath
from breathbench_plugins.breathgru_plus.augmentation.channel import through_channel
from breathbench_plugins.breathgru_plus.augmentation.noises import draw_noise, steady_noise
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    Random,
    amplitude,
    coloured_noise,
    faded,
    log_uniform,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Source
from breathbench_plugins.neural.pool import Pool
from breathbench_plugins.neural.spectrum import HOP, RATE, STEP
from breathbench_plugins.neural.targets import ANY, BACKGROUND, BREATH, SPEECH, Targets, runs

# STEP samples for each target.
Scene: TypeAlias = tuple[Samples, Targets]

# Frames of the old pause that stay beside the speech, for the last of its sound.
_MARGIN = 2


class Scenes:
    def __init__(self, sources: Sequence[Source], augment: float) -> None:
        self._pool = Pool(sources, [len(source.targets) for source in sources])
        self._breaths = [clip for source in sources for clip in source.clear_breaths]
        self._noises = [s for s in sources if s.level and (s.targets == BACKGROUND).all()]
        self._augment = augment

    def draw(self, random: Random, frames: int) -> Scene:
        if random.random() >= self._augment:
            return self._excerpt(random, *self._pool.draw(random, frames), frames)
        kind = random.random()
        if kind < 0.12:
            sound = draw_noise(random, frames * STEP, self._noises, restless=0.7)
            targets = np.full(frames, BACKGROUND, np.uint8)
        elif kind < 0.19 and frames >= 100:
            sound, targets = self._breathing(random, frames)
        else:
            sound, targets = self._speaking(random, frames)
        sound = through_channel(random, sound)
        if random.random() < 0.08:  # an editor's digital silence at one end
            count = int(random.integers(1, frames // 2))
            first = int(random.choice([0, frames - count]))
            sound[first * STEP : (first + count) * STEP] = 0
            targets[first : first + count] = BACKGROUND
        return sound, targets

    def _excerpt(self, random: Random, source: Source, start: int, frames: int) -> Scene:
        """A short recording is filled up with its room tone, before or after."""
        sound = source.samples[start * STEP : (start + frames) * STEP]
        targets = source.targets[start : start + len(sound) // STEP]
        scene = sound[: len(targets) * STEP], targets.copy()
        if missing := frames - len(targets):
            tone = coloured_noise(random, missing * STEP, source.room_tone)
            parts = [scene, (tone, np.full(missing, BACKGROUND, np.uint8))]
            return _joined(parts[:: random.choice([-1, 1])], frames)
        return scene

    def _speaking(self, random: Random, frames: int) -> Scene:
        speed = log_uniform(random, 0.82, 1.3) if random.random() < 0.5 else 1
        needed = int(frames * speed) + 2
        source, start = self._pool.draw(random, needed)
        if random.random() < 0.4:
            start = _trimmed(random, source.targets, start, needed)
        sound, targets = self._excerpt(random, source, start, needed)
        if random.random() < 0.45:
            sound, targets = self._rewrite_pauses(random, (sound, targets), source)
        if speed != 1:
            sound = soxr.resample(sound, RATE * speed, RATE, "LQ")
            targets = targets[np.round(np.arange(frames) * speed).astype(int)]
        sound, targets = _joined([(sound, targets)], frames)
        if random.random() < 0.45:  # a breath keeps its label even if this drowns it
            level = source.level * amplitude(-random.uniform(12, 50))
            sound += draw_noise(random, len(sound), self._noises) * np.float32(level)
        return sound, targets

    def _rewrite_pauses(self, random: Random, scene: Scene, source: Source) -> Scene:
        """New pauses are as abrupt with a breath as without, so the splice gives nothing away."""
        sound, targets = scene
        floor = float(np.sqrt(np.mean(source.room_tone[10:] ** 2)))
        usual = source.level * amplitude(random.uniform(-52, 0))
        parts, done = [], 0
        for start, stop in runs(targets != SPEECH):
            inside = set(targets[start:stop].tolist()) <= {BREATH, BACKGROUND, ANY}
            if stop - start < 10 or not inside or random.random() < 0.25:
                continue
            cut = start + _MARGIN * (targets[start] == BACKGROUND)
            parts.append((faded(sound[done * STEP : cut * STEP], 40), targets[done:cut]))
            done = stop - _MARGIN * (targets[stop - 1] == BACKGROUND)
            if random.random() < 0.22:
                pause = [_gap(random, 0.12, 1.5)]
            else:
                pause = [_gap(random, 0.02, 0.4)]
                for _ in range(1 + (random.random() < 0.12)):
                    level = max(usual * amplitude(random.normal(0, 4)), 0.7 * floor)
                    pause += [self._breath(random, level, 0.12, 1.0), _gap(random, 0.02, 0.4)]
            new, labels = _joined(pause)
            parts.append((new + coloured_noise(random, len(new), source.room_tone), labels))
        parts.append((faded(sound[done * STEP :], 40), targets[done:]))
        spliced, labels = _joined(parts)
        if missing := max(len(targets) - len(labels), 0):
            parts.append(self._excerpt(random, source, len(source.targets), missing))
            spliced, labels = _joined(parts)
        return spliced, labels

    def _breathing(self, random: Random, frames: int) -> Scene:
        longest_gap = log_uniform(random, 0.15, 3)
        parts: list[Scene] = []
        skipped = int(random.integers(100))
        while sum(len(targets) for _, targets in parts) < frames + skipped:
            level = amplitude(random.normal(0, 4))
            parts += [_gap(random, 0.06, longest_gap), self._breath(random, level, 0.25, 2.0)]
        sound, targets = _joined(parts)
        sound, targets = _joined([(sound[skipped * STEP :], targets[skipped:])], frames)
        if random.random() < 0.5:
            noise = draw_noise(random, len(sound), self._noises)
        else:
            noise = steady_noise(random, len(sound))
        return sound + noise * np.float32(amplitude(-random.uniform(14, 50))), targets

    def _breath(self, random: Random, level: float, shortest: float, longest: float) -> Scene:
        sound = draw_breath(
            random, self._breaths, log_uniform(random, shortest, longest)
        ) * np.float32(level)
        return sound, np.full(len(sound) // STEP, BREATH, np.uint8)


def _trimmed(random: Random, targets: Targets, start: int, frames: int) -> int:
    """A start that puts one end of the excerpt close to a phrase, as in a tightly cut clip."""
    phrases, margin = runs(targets == SPEECH), int(random.integers(20))
    starts = [at for a, b in phrases for at in (a - margin, b + margin - frames)]
    fitting = [at for at in starts if 0 <= at <= len(targets) - frames]
    return min(fitting, key=lambda at: abs(at - start), default=start)


def _gap(random: Random, shortest: float, longest: float) -> Scene:
    frames = round(log_uniform(random, shortest, longest) / HOP)
    return np.zeros(frames * STEP, np.float32), np.full(frames, BACKGROUND, np.uint8)


def _joined(parts: Sequence[Scene], frames: int | None = None) -> Scene:
    """End to end, and cut to `frames`."""
    targets = np.concatenate([targets for _, targets in parts])[:frames]
    return np.concatenate([sound for sound, _ in parts])[: len(targets) * STEP], targets
