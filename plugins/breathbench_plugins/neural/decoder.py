"""Segmental Viterbi decoding with a log-normal prior on each class's duration.

A segment scores its frames' log posteriors plus its length's log density, and a change of class
adds the log of `switch`. Past a class's 99th percentile the density is held constant. So a segment
may be of any length, and cutting a long one in two never pays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from breathbench_plugins.neural.spectrum import Frames

_PERCENTILE_99 = 2.326
# In frames. Bounds the decoder's work where a few odd labels give a very wide prior.
_LONGEST_PRIOR = 3000
# So that a handful of equally long labels does not rule out every other length.
_LEAST_DEVIATION = 0.3
_LEAST_POSTERIOR = 1e-8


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
    """Each frame's class on the best path."""
    lengths = np.arange(1, _LONGEST_PRIOR + 1)
    prior = np.stack([duration.log_density(lengths) for duration in durations])
    backwards = prior[:, ::-1]
    best_ahead = np.maximum.accumulate(backwards, axis=1)[:, ::-1].copy()
    worst_ahead = np.minimum.accumulate(backwards, axis=1)[:, ::-1].copy()
    scores = np.log(np.maximum(posteriors, _LEAST_POSTERIOR), dtype=np.float32, order="C")
    path: NDArray[np.int8] = _search(scores, prior, best_ahead, worst_ahead, np.log(switch))
    return path


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _search(
    scores: Frames,
    prior: NDArray[np.float64],
    best_ahead: NDArray[np.float64],
    worst_ahead: NDArray[np.float64],
    switch: float,
) -> NDArray[np.int8]:
    """The exact optimum.

    Each class keeps the frames at which its current segment may have begun. One is dropped when
    its best future is no better than another's worst, which leaves only a few at any time.
    """
    count, classes = scores.shape
    longest = prior.shape[1]
    starts = np.zeros((classes, longest + 2), np.int64)
    # The score of the best path to each start, less the class's running total there.
    entries = np.zeros((classes, longest + 2))
    alive = np.ones(classes, np.int64)
    totals, ending = np.zeros(classes), np.zeros(classes)
    began = np.zeros((count, classes), np.int32)
    came_from = np.zeros((count + 1, classes), np.int8)
    for frame in range(count):
        for c in range(classes):
            totals[c] += scores[frame, c]
            best, assured, holder = -np.inf, -np.inf, 0
            for i in range(alive[c]):
                age = min(frame - starts[c, i], longest - 1)
                if entries[c, i] + prior[c, age] > best:
                    best, began[frame, c] = entries[c, i] + prior[c, age], starts[c, i]
                if entries[c, i] + worst_ahead[c, age] > assured:
                    assured, holder = entries[c, i] + worst_ahead[c, age], i
            ending[c] = best + totals[c]
            kept = 0
            for i in range(alive[c]):
                age = min(frame - starts[c, i], longest - 1)
                if i == holder or entries[c, i] + best_ahead[c, age] > assured:
                    starts[c, kept], entries[c, kept] = starts[c, i], entries[c, i]
                    kept += 1
            alive[c] = kept
        for c in range(classes):
            before = (c + 1) % classes
            for other in range(classes):
                if other != c and ending[other] > ending[before]:
                    before = other
            came_from[frame + 1, c] = before
            starts[c, alive[c]] = frame + 1
            entries[c, alive[c]] = ending[before] + switch - totals[c]
            alive[c] += 1
    path = np.zeros(count, np.int8)
    stop, c = count, int(np.argmax(ending))
    while stop > 0:
        start = began[stop - 1, c]
        path[start:stop] = c
        stop, c = start, came_from[start, c]
    return path
