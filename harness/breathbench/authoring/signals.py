"""The audio that every segmenter must cope with. All of it is synthetic."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from breathbench.audio.reading import read_audio
from breathbench.core.samples import Samples
from breathbench.dataset.loading import load_dataset

SPEECH, NOISE = "speech", "noise"


@cache
def _speech(rate: int) -> Samples:
    return read_audio(load_dataset("demo").recordings[0].audio, rate)


def _noise(count: int) -> Samples:
    return (0.05 * np.random.default_rng(0).standard_normal(count)).astype(np.float32)


# A name -> its samples at a rate. The lengths are odd, to leave a last frame unfilled.
SIGNALS: Mapping[str, Callable[[int], Samples]] = {
    SPEECH: _speech,
    "silence": lambda rate: np.zeros(2 * rate + 1, np.float32),
    NOISE: lambda rate: _noise(2 * rate + 1),
    "very quiet speech": lambda rate: _speech(rate)[: 3 * rate + 1] * np.float32(1e-4),
    "clipped speech": lambda rate: np.clip(100 * _speech(rate)[: 3 * rate + 1], -1, 1),
    "one sample": lambda rate: _noise(1),
    "10 ms": lambda rate: _noise(rate // 100 + 1),
    "200 ms": lambda rate: _noise(rate // 5 + 1),
    "5 minutes": lambda rate: np.resize(_speech(rate), 300 * rate + 1),
}
