"""Precision and recall of time at every threshold, for segmenters that give probabilities.

A frame counts by the time that it shares with the reference and with the rest of the scored time,
pooled over recordings. Average precision is the sum of precision times each step in recall.
"""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from breathbench.core.probabilities import LEVELS, Probabilities, threshold_of
from breathbench.core.segments import IGNORE, MICROSECONDS, Segment
from breathbench.scoring.events import STRIDE, Events, Integers, events_by_label
from breathbench.scoring.metrics import Floats

_TYPES: dict[str, type] = {"segmenter": str, "label": str}
_TYPES |= dict.fromkeys(["threshold", "precision", "recall", "average_precision"], float)
# A curve keeps a point each time that it has moved this far, in precision and recall together.
_STEP = 0.03
_NONE = Probabilities({}, 1.0, 0.0)


def precision_recall(
    references: Mapping[str, Iterable[Segment]],
    durations: Iterable[float],
    probabilities: Mapping[str, Iterable[Probabilities | None]],
    annotated: Collection[str],
) -> pd.DataFrame:
    """Points of each segmenter's curve for each class, by falling threshold.

    Durations and probabilities are in the order of the references. A recording without
    probabilities, as after a failure, has 0 throughout.
    """
    marked, rows = events_by_label(references), []
    ends = [round(duration * MICROSECONDS) for duration in durations]
    for name, given in probabilities.items():
        found = [each or _NONE for each in given]
        for label in annotated:
            reference = marked[label].scored(marked[IGNORE])
            if reference.starts.size and any(label in each.packed for each in found):
                times = _time_by_level(found, ends, label, reference, marked[IGNORE])
                rows += [(name, label, *point) for point in _curve(*times).tolist()]
    return curve_table(rows)


def curve_table(rows: Iterable[tuple[object, ...]] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(_TYPES)).astype(_TYPES)


def _time_by_level(
    found: list[Probabilities], ends: list[int], label: str, reference: Events, ignored: Events
) -> tuple[Integers, Integers]:
    """The reference's time and all scored time, at each level of probability."""
    hits, scored = np.zeros((2, LEVELS), np.int64)
    for index, (each, end) in enumerate(zip(found, ends, strict=True)):
        levels = each.levels(label) if each.packed.get(label) else np.zeros(1, np.intp)
        inner = (each.offset + (np.arange(1, levels.size) - 0.5) * each.hop) * MICROSECONDS
        edges = np.concatenate([[0], np.rint(inner).clip(0, end), [end]]).astype(np.int64)
        np.add.at(hits, levels, _within(reference, index, edges))
        np.add.at(scored, levels, np.diff(edges) - _within(ignored, index, edges))
    return hits, scored


def _within(events: Events, recording: int, edges: Integers) -> Integers:
    """The events' time between each two edges in a recording."""
    first, stop = events.starts.searchsorted([recording * STRIDE, (recording + 1) * STRIDE])
    if first == stop:
        return np.zeros(edges.size - 1, np.int64)
    starts, ends = (times[first:stop] - recording * STRIDE for times in events)
    before = np.append(0, np.cumsum(ends - starts)).repeat(2)[1:-1]
    covered = np.interp(edges, np.column_stack([starts, ends]).ravel(), before)
    return np.asarray(np.diff(np.rint(covered)), np.int64)


def _curve(hits: Integers, scored: Integers) -> Floats:
    levels = np.flatnonzero(scored)[::-1]
    shared = hits[levels].cumsum()
    precision, recall = shared / scored[levels].cumsum(), shared / shared[-1]
    average = precision @ np.diff(recall, prepend=0)
    moved = np.cumsum(abs(np.diff(precision, prepend=precision[0]))) + recall
    # Ragged curves move further, and must not take more room.
    steps = moved // max(_STEP, moved[-1] / 100)
    kept = np.union1d(np.unique(steps, return_index=True)[1], [levels.size - 1])
    shares = np.column_stack([precision, recall, np.full(levels.size, average)]).round(4)
    return np.column_stack([threshold_of(levels).round(9), shares])[kept]
