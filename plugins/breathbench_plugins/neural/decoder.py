"""Segmental Viterbi decoding with a log-normal prior on each class's duration.

A segment scores its frames' log posteriors plus its length's log density, and a change of class
adds the log of `switch`. Past a class's 99th percentile the density is held constant. So a segment
may be of any length, and cutting a long one in two never pays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from breathbench_plugins.neural.spectrum import Frames

_PERCENTILE_99 = 2.326
# In frames. Bounds the decoder's work where a few odd labels give a very wide prior.
_LONGEST_PRIOR = 3000
# So that a handful of equally long labels does not rule out every other length.
_LEAST_DEVIATION = 0.3
_LEAST_POSTERIOR = 1e-8
# Frames searched at once. Fewer cost more calls of numpy, and more cost more arithmetic.
_BLOCK = 64


class Duration(NamedTuple):
    """Mean and standard deviation of the natural log of a length in frames."""

    mean: float = 4.0
    deviation: float = 1.5

    @classmethod
    def fit(cls, lengths: Sequence[int]) -> "Duration":
        logs = np.log(lengths)
        return cls(round(float(logs.mean()), 4), round(max(float(logs.std()), _LEAST_DEVIATION), 4))

    def log_density(self, lengths: NDArray[np.intp]) -> NDArray[np.float64]:
        logs = np.minimum(np.log(lengths), self.mean + _PERCENTILE_99 * self.deviation)
        spread = np.log(self.deviation * np.sqrt(2 * np.pi))
        density: NDArray[np.float64] = -0.5 * ((logs - self.mean) / self.deviation) ** 2 - logs
        return density - float(spread)


def viterbi(posteriors: Frames, durations: Sequence[Duration], switch: float) -> NDArray[np.int8]:
    """Each frame's class on the best path, for two or more classes. The search is exact."""
    count = len(posteriors)
    lengths = np.arange(_LONGEST_PRIOR + _BLOCK).clip(1, _LONGEST_PRIOR)
    # By class and length.
    prior = np.stack([duration.log_density(lengths) for duration in durations])
    prior[:, 0] = -np.inf
    # By class and frame: the sum of the log posteriors before it. Padded to whole blocks.
    totals = np.zeros((len(durations), 1 + count + -count % _BLOCK))
    for total, column in zip(totals, posteriors.T, strict=True):
        total[1 : count + 1] = np.log(np.maximum(column, _LEAST_POSTERIOR), dtype=np.float32)
        np.cumsum(total, out=total)
    entries, survivors = _forward(totals, prior, np.log(switch))

    path = np.zeros(count, np.int8)
    stop, following = count, list[int]()
    while stop > 0:
        block = (stop - 1) // _BLOCK
        starts = np.concatenate([survivors[block], np.arange(block * _BLOCK + 1, stop)])
        scores = entries[:, starts] + prior.take(stop - starts, 1, mode="clip")
        scores += totals[:, stop, None]
        scores[following] = -np.inf
        label, best = divmod(int(scores.argmax()), len(starts))
        path[starts[best] : stop] = label
        stop, following = int(starts[best]), [label]
    return path


def _forward(
    totals: NDArray[np.float64], prior: NDArray[np.float64], switch: float
) -> tuple[NDArray[np.float64], list[NDArray[np.intp]]]:
    """The entries, and for each block the earlier frames at which a segment in it may start.

    A class's entry at a frame is the score of the best path that changes to it there, less its
    total there. A start is dropped once its best future is no better than another's worst, which
    leaves only a few at any time.
    """
    classes = np.arange(len(prior))
    others = np.array([np.delete(classes, label) for label in classes])
    offsets = np.arange(_BLOCK)
    # The prior by class, start and end, for starts before a block and for those within it.
    from_before = sliding_window_view(prior, _BLOCK, axis=1)
    from_within = prior.take(offsets - offsets[:, None], 1, mode="clip")
    best_ahead = np.maximum.accumulate(prior[:, ::-1], axis=1)[:, ::-1].copy()
    worst_ahead = np.minimum.accumulate(prior[:, ::-1], axis=1)[:, ::-1].copy()

    entries, survivors = np.zeros_like(totals), []
    starts, lengths, assured = np.array([0]), np.array([1]), worst_ahead[:, 1:2]
    for first in range(1, totals.shape[1], _BLOCK):
        survivors.append(starts)
        total, entry = totals[:, first : first + _BLOCK], entries[:, first : first + _BLOCK]
        endings = (entries.take(starts, 1)[..., None] + from_before[:, lengths]).max(axis=1)
        found = (endings + total).take(others, 0).max(axis=1) + switch - total
        useless = assured - best_ahead[:, :1]
        while True:  # each pass allows one more change of class within the block
            entry[:] = found
            endings = np.maximum(endings, (found[..., None] + from_within).max(axis=1))
            found = (endings + total).take(others, 0).max(axis=1) + switch - total
            if not (found > np.maximum(entry, useless)).any():
                break
        starts = np.concatenate([starts, first + offsets])
        lengths = np.minimum(first + _BLOCK - starts, _LONGEST_PRIOR)
        entered = entries.take(starts, 1)
        worst = entered + worst_ahead.take(lengths, 1)
        assured = worst.max(axis=1, keepdims=True)
        kept = (entered + best_ahead.take(lengths, 1) > assured).any(axis=0)
        kept[worst.argmax(axis=1)] = True
        starts, lengths = starts[kept], lengths[kept]
    return entries, survivors
