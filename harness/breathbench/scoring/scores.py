"""From counts to the table of scores."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.core.segments import MAIN_CLASSES, Segment
from breathbench.scoring.counts import KEYS, count_columns
from breathbench.scoring.metrics import METRICS, Counts, Floats
from breathbench.scoring.rule import Rule

OVERALL = "overall"
LABELS = (*MAIN_CLASSES, OVERALL)
EVENT_COUNTS = ("reference_events", "predicted_events", "pairs")


def score_segments(
    references: Mapping[str, Iterable[Segment]],
    predictions: Mapping[str, Iterable[Segment]],
    rule: Rule | None = None,
    *,
    name: str = "prediction",
    annotated: Collection[str] = (),
) -> pd.DataFrame:
    """Score segments in memory. Both sides map the same recording ids to (start, end, label).

    `annotated` names classes to score even though no reference has an event of theirs.

    >>> scores = score_segments({"a": [(1, 2, "breath")]}, {"a": [(1.2, 2, "breath")]})
    >>> scores.set_index(["label", "metric"]).value["breath", "time_recall"]
    np.float64(0.8)
    """
    if unpaired := references.keys() ^ predictions.keys():
        raise InputError(
            f"Only one side has {listing(sorted(unpaired))}. "
            "Give a recording without events an empty list."
        )
    if not references:
        raise InputError("There are no recordings to score.")
    rule = rule or Rule()
    columns = count_columns(references, predictions, rule)
    marked = columns["reference_events"]
    annotated = [c for i, c in enumerate(MAIN_CLASSES) if marked[i].any() or c in annotated]
    scores = _scores([name], {key: c[None] for key, c in columns.items()}, rule, annotated)
    note_unscored(scores, annotated)
    return scores


def scores_from_counts(
    counts: pd.DataFrame, rule: Rule, annotated: Collection[str]
) -> pd.DataFrame:
    """A row for each segmenter, label and metric. An undefined value is NaN.

    `counts` is whole tables from `count`, one after another, or the same recordings from each.
    """
    segmenters = list(counts["segmenter"].unique())
    shape = (len(segmenters), len(MAIN_CLASSES), -1)
    columns = {str(c): counts[c].to_numpy().reshape(shape) for c in counts if c not in KEYS}
    return _scores(segmenters, columns, rule, annotated)


def _scores(
    segmenters: list[str], columns: Counts, rule: Rule, annotated: Collection[str]
) -> pd.DataFrame:
    """Each column has the axes segmenter, class and recording."""
    totals = {name: column.sum(axis=-1, keepdims=True) for name, column in columns.items()}
    pooled = rule.average == "pooled"
    source = totals if pooled else columns
    # Axes: segmenter, class, metric, recording. Pooling leaves one recording.
    values = np.stack([metric.value(source) for metric in METRICS.values()], axis=2)
    values[:, [label not in annotated for label in MAIN_CLASSES]] = np.nan
    means = _with_overall(_mean(values))
    table = {
        "segmenter": [name for name in segmenters for _ in range(len(LABELS) * len(METRICS))],
        "label": [label for label in LABELS for _ in METRICS] * len(segmenters),
        "metric": list(METRICS) * (len(LABELS) * len(segmenters)),
        "value": means.ravel(),
    }
    if not pooled:
        table["std"] = _deviation(_with_overall(values)).ravel()
    for name in EVENT_COUNTS:
        events = np.concatenate([totals[name], totals[name].sum(axis=1, keepdims=True)], axis=1)
        table[name] = np.repeat(events, len(METRICS))
    return pd.DataFrame({**table, "rule": str(rule)}, copy=False)


def note_unscored(scores: pd.DataFrame, annotated: Collection[str]) -> None:
    for label in MAIN_CLASSES:
        if label not in annotated:
            rows = scores[scores["label"] == label].drop_duplicates("segmenter")
            if unscored := rows["predicted_events"].sum():
                note(
                    f"The reference marks no {label}, so its metrics are undefined and "
                    f"{unscored} predicted {label} events went unscored. "
                    f'If there truly is none, put annotated = ["{label}"] in dataset.toml.'
                )


def _with_overall(values: Floats) -> Floats:
    return np.concatenate([values, values.mean(axis=1, keepdims=True)], axis=1)


def _mean(values: Floats, lost_degrees: int = 0) -> Floats:
    """Over the last axis, where defined. numpy's own warns about each empty slice."""
    defined = np.isfinite(values).sum(axis=-1) - lost_degrees
    return np.asarray(np.nansum(values, axis=-1) / np.where(defined > 0, defined, np.nan))


def _deviation(values: Floats) -> Floats:
    return np.sqrt(_mean((values - _mean(values)[..., None]) ** 2, lost_degrees=1))
