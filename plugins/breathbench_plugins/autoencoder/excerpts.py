"""Short excerpts to learn from, drawn evenly from a corpus of any size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import breathbench
from breathbench import IGNORE, Example, InputError
from breathbench_plugins.autoencoder.codebook import CONTEXT, features, traits
from breathbench_plugins.common.bands import Bands
from breathbench_plugins.common.stream import Floats

# Frames in an excerpt, between its two margins of CONTEXT.
LENGTH = 64
# Seconds kept in memory, which take about 130 MB.
BUDGET = 7200


class Excerpts(NamedTuple):
    features: NDArray[np.float16]
    # Without the margins.
    traits: Floats


def draw_excerpts(examples: Sequence[Example], rng: np.random.Generator) -> Excerpts:
    """Each recording is read once. Its labels only say which time to ignore."""
    share = BUDGET / max(BUDGET, sum(example.duration for example in examples))
    size = LENGTH + 2 * CONTEXT
    drawn = []
    for example in breathbench.progress(examples, "Reading"):
        bands = Bands([example.read()])
        count = len(bands.audible)
        ignored = breathbench.frame_labels(example.segments, hop=bands.hop, count=count)[IGNORE]
        frames = np.arange(0, count - size + 1, LENGTH)[:, None] + np.arange(size)
        usable = bands.audible[frames].any(axis=1) & ~ignored[frames].any(axis=1)
        frames = frames[usable & (rng.random(len(frames)) < share)]
        if frames.size:
            table = np.concatenate(list(features(bands)), dtype=np.float16)
            drawn.append((table[frames], traits(bands)[frames[:, CONTEXT:-CONTEXT]]))
    if not drawn:
        raise InputError(
            f"autoencoder: no recording has {size / 100:g} s of sound outside its ignored time. "
            "Train it on longer recordings."
        )
    return Excerpts(*(np.concatenate(part) for part in zip(*drawn, strict=True)))
