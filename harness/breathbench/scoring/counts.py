"""Per-recording counts. They add up, so pooling, bootstrapping and drift all start from them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breathbench.core.segments import IGNORE, MAIN_CLASSES, MICROSECONDS, Segment
from breathbench.scoring.events import FAR, STRIDE, Events, Integers, events_by_label, overlaps
from breathbench.scoring.matching import Candidates
from breathbench.scoring.rule import Rule

KEYS = ["segmenter", "recording", "label"]
# The points of the two curves, and the column that stands in for `pairs` or `boundary_hits`.
OVERLAP_CURVE = {tenths / 10: f"pairs_at_{tenths / 10}" for tenths in range(1, 10)}
TOLERANCE_CURVE = {
    seconds: f"hits_within_{seconds}" for seconds in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0)
}


def count(
    references: Mapping[str, Iterable[Segment]],
    predictions: Mapping[str, Iterable[Segment]],
    rule: Rule,
    segmenter: str,
    *,
    curves: bool = False,
) -> pd.DataFrame:
    """`count_columns` as a table, with a row for each class and recording, in that order."""
    columns = count_columns(references, predictions, rule, curves=curves)
    keys = (
        segmenter,
        list(references) * len(MAIN_CLASSES),
        np.repeat(MAIN_CLASSES, len(references)),
    )
    return pd.DataFrame(
        dict(zip(KEYS, keys, strict=True)) | {name: c.ravel() for name, c in columns.items()}
    )


def count_columns(
    references: Mapping[str, Iterable[Segment]],
    predictions: Mapping[str, Iterable[Segment]],
    rule: Rule,
    *,
    curves: bool = False,
) -> dict[str, NDArray[Any]]:
    """Each count by class and recording. Those in `_us` are microseconds.

    `curves` adds the two curves, and `confused_us`: the class's reference time that was given to
    the other class alone. Under `collar`, which has no overlap, the overlap curve uses `iou`.
    """
    marked = events_by_label(references, rule.keep_touching)
    found = events_by_label({name: predictions[name] for name in references}, rule.keep_touching)
    reference = {label: marked[label].without(marked[IGNORE]) for label in MAIN_CLASSES}
    predicted = {label: found[label].without(marked[IGNORE]) for label in MAIN_CLASSES}
    size = len(references)
    classes = []
    for label, other in zip(MAIN_CLASSES, reversed(MAIN_CLASSES), strict=True):
        candidates = Candidates(reference[label], predicted[label])
        columns = _class_counts(candidates, rule, size)
        if curves:
            confused = overlaps(reference[label].without(predicted[label]), predicted[other]).shared
            columns["confused_us"] = _total(confused, size, confused.lengths)
            columns |= _curves(candidates, rule, size)
        classes.append(columns)
    return {name: np.array([columns[name] for columns in classes]) for name in classes[0]}


def _class_counts(candidates: Candidates, rule: Rule, size: int) -> dict[str, NDArray[Any]]:
    reference, predicted = candidates.all_references, candidates.all_predictions
    paired = candidates.pair(rule)
    truth, guess = candidates.references.take(paired), candidates.predictions.take(paired)
    reference_time = _total(reference, size, reference.lengths)
    predicted_time = _total(predicted, size, predicted.lengths)
    ious = candidates.shared[paired] / candidates.union[paired]
    return {
        "recordings": np.ones(size, np.int64),
        "reference_events": _total(reference, size),
        "predicted_events": _total(predicted, size),
        "pairs": _total(truth, size),
        "reference_us": reference_time,
        "predicted_us": predicted_time,
        "shared_us": _total(candidates.references, size, candidates.shared),
        "total_error_us": np.abs(predicted_time - reference_time),
        "onset_error_us": _total(truth, size, np.abs(guess.starts - truth.starts)),
        "offset_error_us": _total(truth, size, np.abs(guess.ends - truth.ends)),
        "duration_error_us": _total(truth, size, np.abs(guess.lengths - truth.lengths)),
        "boundary_hits": _hits(predicted, _distances(candidates), rule.tolerance, size),
        "iou_sum": np.bincount(truth.recordings, ious, size).astype(float),
    }


def _curves(candidates: Candidates, rule: Rule, size: int) -> dict[str, NDArray[Any]]:
    rule = replace(rule, match="iou") if rule.match == "collar" else rule
    distances = _distances(candidates)
    return {
        column: _total(candidates.references.take(candidates.pair(replace(rule, overlap=at))), size)
        for at, column in OVERLAP_CURVE.items()
    } | {
        column: _hits(candidates.all_predictions, distances, tolerance, size)
        for tolerance, column in TOLERANCE_CURVE.items()
    }


def _distances(candidates: Candidates) -> Integers:
    """From each predicted onset (row 0) and offset (row 1) to the nearest of its kind."""
    rows = []
    for marks, times in zip(candidates.all_references, candidates.all_predictions, strict=True):
        fenced = np.concatenate([[-FAR], marks, [FAR]])
        after = np.searchsorted(fenced, times)
        rows.append(np.minimum(fenced[after] - times, times - fenced[after - 1]))
    return np.stack(rows)


def _hits(predicted: Events, distances: Integers, tolerance: float, size: int) -> Integers:
    return _total(predicted, size, (distances <= round(tolerance * MICROSECONDS)).sum(axis=0))


def _total(events: Events, size: int, values: Integers | None = None) -> Integers:
    """For each recording, the sum of its events' values, or their number."""
    edges = events.starts.searchsorted(np.arange(size + 1) * STRIDE)
    if values is not None:
        edges = np.concatenate([[0], values.cumsum()])[edges]
    return np.asarray(edges[1:] - edges[:-1], np.int64)
