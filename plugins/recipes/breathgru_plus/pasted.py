"""A test with exact boundaries: real breaths, cut out and pasted at known times."""

from collections.abc import Iterator

import numpy as np

import breathbench
from breathbench import Samples, Segment
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    amplitude,
    at_level,
    coloured_noise,
    faded,
)
from breathbench_plugins.breathgru_plus.augmentation.sources import Source
from breathbench_plugins.neural.spectrum import RATE, STEP
from breathbench_plugins.neural.store import temporary_store
from breathbench_plugins.neural.targets import BACKGROUND, frame_targets
from recipes.breathgru_plus.labels import by_rule
from recipes.pauses import find_pauses


def pasted_breaths(dataset: breathbench.Dataset) -> Iterator[tuple[Samples, list[Segment]]]:
    """Each recording with new pauses. Two in three get one of the dataset's own clear breaths.

    A breath is 10 to 30 dB under the speech, but at least 10 dB over the room tone.
    """
    random = np.random.default_rng(0)
    with temporary_store() as store:
        sources = []
        for recording in dataset.recordings:
            samples = breathbench.read_audio(recording.audio)
            targets = frame_targets(by_rule(samples), 1 + len(samples) // STEP, BACKGROUND)
            sources.append(Source.measure(store.add(samples), targets))
        clips = [clip for source in sources for clip in source.clear_breaths]
        for source in sources:
            samples = source.samples[:]
            parts, breaths, done = [], [], 0
            for pause in find_pauses(samples):
                parts.append(faded(samples[done : pause.start * STEP], 40))
                done = pause.stop * STEP
                before, after = (int(random.uniform(0.05, 0.3) * RATE) for _ in range(2))
                breath = faded(clips[int(random.integers(len(clips)))].read(), STEP)
                tone = coloured_noise(random, before + len(breath) + after, source.room_tone)
                if random.random() < 2 / 3:
                    level = source.level * amplitude(random.uniform(-30, -10))
                    level = max(level, float(tone.std()) * amplitude(10))
                    tone[before:-after] += at_level(breath, level)
                    start = (sum(map(len, parts)) + before) / RATE
                    breaths.append(Segment(start, start + len(breath) / RATE, breathbench.BREATH))
                parts.append(tone)
            yield np.concatenate([*parts, faded(samples[done:], 40)]), breaths
