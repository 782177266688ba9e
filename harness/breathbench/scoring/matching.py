"""One-to-one pairing: the most pairs, then the largest sum of IoU, then the earliest pairs."""

import numpy as np
from numpy.typing import NDArray

from breathbench.core.segments import MICROSECONDS
from breathbench.scoring.events import STRIDE, Events, Integers, nearest, overlaps
from breathbench.scoring.rule import Rule

# IoUs are added as integers with this many binary places. Floats would break true ties at random,
# and fractions grow without bound along a chain of events.
_PLACES = 192
_ROUNDING = 1 << 40
_ONE_PAIR = 1 << (_PLACES + 40)


class Matching:
    """One class's events in a number of recordings, paired under a rule."""

    def __init__(self, reference: Events, predicted: Events, rule: Rule, recordings: int) -> None:
        self.reference, self.predicted = reference, predicted
        self.rule, self.recordings = rule, recordings
        self._origins = np.arange(recordings + 1) * STRIDE
        # From each predicted onset (row 0) and offset (row 1) to the nearest of its kind.
        self._distances = np.stack(list(map(nearest, predicted, reference)))
        # The candidates are every two events that share time: their indices, and that time.
        self.left, self.right, self.overlaps = overlaps(reference, predicted)
        self._references, self._predictions = reference.take(self.left), predicted.take(self.right)
        self.shared = self.overlaps.lengths
        self.union = self._references.lengths + self._predictions.lengths - self.shared
        # Indices into the candidates, and the two events of each pair.
        self.pairs = self.pair(rule)
        self.paired_reference = self._references.take(self.pairs)
        self.paired_predicted = self._predictions.take(self.pairs)

    def pair(self, rule: Rule) -> Integers:
        """The indices of the candidates that become pairs under any rule, in order."""
        allowed = np.flatnonzero(self._allowed(rule))
        left, right = self.left[allowed], self.right[allowed]
        # Both sides are sorted and disjoint, so candidates that share an event are neighbours.
        clash = np.zeros(allowed.size + 1, bool)
        clash[1:-1] = (left[1:] == left[:-1]) | (right[1:] == right[:-1])
        contested = clash[1:] | clash[:-1]
        left, right, sharing = left[contested], right[contested], allowed[contested]
        next_free = np.maximum(left.searchsorted(left, "right"), right.searchsorted(right, "right"))
        shared, union = self.shared[sharing], self.union[sharing]
        winners = _best_chain(shared.tolist(), union.tolist(), next_free.tolist())
        paired = ~contested
        paired[np.flatnonzero(contested)[winners]] = True
        return allowed[paired]

    def _allowed(self, rule: Rule) -> NDArray[np.bool_]:
        references, predictions = self._references, self._predictions
        if rule.match == "collar":
            onsets, offsets = np.abs(np.subtract(references, predictions))
            return np.asarray(np.maximum(onsets, offsets) <= round(rule.tolerance * MICROSECONDS))
        whole = {
            "iou": self.union,
            "reference": references.lengths,
            "shorter": np.minimum(references.lengths, predictions.lengths),
        }[rule.match]
        # Dividing exact integers rounds correctly, so a share that equals the overlap as it was
        # written gives the very same float.
        return np.asarray(self.shared / whole >= rule.overlap)

    def total(self, events: Events, values: Integers | None = None) -> Integers:
        """For each recording, the sum of its events' values, or the number of its events."""
        edges = events.starts.searchsorted(self._origins)
        if values is not None:
            running = np.zeros(values.size + 1, np.int64)
            values.cumsum(out=running[1:])
            edges = running[edges]
        return np.asarray(edges[1:] - edges[:-1], np.int64)

    def time(self, events: Events) -> Integers:
        """For each recording, the microseconds that its events last."""
        return self.total(events, events.lengths)

    def hits_within(self, seconds: float) -> Integers:
        """For each recording, the predicted boundaries that near to a reference one."""
        hits = self._distances <= round(seconds * MICROSECONDS)
        return self.total(self.predicted, hits.sum(axis=0))


def _best_chain(shared: list[int], union: list[int], next_free: list[int]) -> list[int]:
    """Choose among candidates where taking `k` rules out all before `next_free[k]`."""
    count = len(shared)
    best, take = [0] * (count + 1), [False] * count
    for k in reversed(range(count)):
        taken = _ONE_PAIR + (shared[k] << _PLACES) // union[k] + best[next_free[k]]
        take[k] = taken + _ROUNDING >= best[k + 1]  # a tie goes to the earlier candidate
        best[k] = taken if take[k] else best[k + 1]
    chosen, k = [], 0
    while k < count:
        if take[k]:
            chosen.append(k)
        k = next_free[k] if take[k] else k + 1
    return chosen
