"""Noticing a segmenter that is scored against its own output.

A draft that nobody corrected stays the same segments when Praat, Audacity or Excel saves it again,
so this compares times, not files.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from breathbench.core.segments import CLASSES, Segment
from breathbench.scoring.events import STRIDE, Events, Integers, events_by_label

# In microseconds. Saving moves a time to a sample or a millisecond; a spreadsheet that shows two
# decimals saves two.
_MOVED = 1_000
_TWO_DECIMALS = 10_000
# A good segmenter can hit fewer boundaries than this exactly, by chance.
_CONCLUSIVE = 6


def own_output(
    references: Mapping[str, Iterable[Segment]], predictions: Mapping[str, Iterable[Segment]]
) -> list[str]:
    """The ids of the recordings whose reference is the prediction, up to rounding.

    Only the classes that the references mark are compared. A recording that is empty, or is one
    event from its start, proves nothing. Short ones count only if they are most of the corpus, or
    if a longer one matches too.

    >>> drafts = {"a": [(0.305, 1.2, "speech"), (1.3, 1.7, "breath")], "b": []}
    >>> own_output({"a": [(0.31, 1.2, "speech"), (1.3, 1.7, "breath")], "b": []}, drafts)
    ['a']
    >>> own_output({"a": [(0.35, 1.2, "speech"), (1.3, 1.7, "breath")], "b": []}, drafts)
    []
    """
    ids = list(references)
    marked = events_by_label(references)
    found = events_by_label({id: predictions.get(id, ()) for id in ids})
    same = np.ones(len(ids), bool)
    for label in CLASSES:
        if marked[label].starts.size:
            same[_differing(marked[label], found[label], len(ids))] = False
    if not same.any():
        return []
    times = np.unique(np.concatenate([side for label in CLASSES for side in marked[label]]))
    boundaries = np.bincount(times[times % STRIDE > 0] // STRIDE, minlength=len(ids))
    telling = boundaries > 1
    same &= telling
    if (boundaries[same] >= _CONCLUSIVE).any() or 2 * same.sum() >= telling.sum():
        return [ids[index] for index in np.flatnonzero(same)]
    return []


def _differing(reference: Events, prediction: Events, count: int) -> Integers:
    """The indices of the recordings where the two sides' events are not the same."""
    sizes = [np.bincount(side.recordings, minlength=count) for side in (reference, prediction)]
    even = sizes[0] == sizes[1]
    reference, prediction = (side.take(even[side.recordings]) for side in (reference, prediction))
    saved = np.array(reference)
    allowed = np.where(saved % STRIDE % _TWO_DECIMALS == 0, _TWO_DECIMALS // 2, _MOVED)
    moved = (np.abs(saved - np.array(prediction)) > allowed).any(axis=0)
    return np.concatenate([np.flatnonzero(~even), reference.recordings[moved]])
