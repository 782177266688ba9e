"""From counts to the table of scores."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, listing, unknown
from breathbench.core.messages import note
from breathbench.core.segments import CLASSES, Segment
from breathbench.scoring.counts import OVERALL, Counts, count
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS, Floats, Metric, divide
from breathbench.scoring.own_output import own_output
from breathbench.scoring.rule import Rule

# In microseconds: the most that saving a label file again moves an event's two ends.
_ROUNDING = 10_000


def score_segments(
    references: Mapping[str, Iterable[Segment]],
    predictions: Mapping[str, Iterable[Segment]],
    rule: Rule | None = None,
    *,
    name: str = "prediction",
    annotated: Collection[str] = (),
) -> pd.DataFrame:
    """Score segments in memory: a row for each label and metric, with NaN for undefined values.

    Both sides map the same recording ids to (start, end, label), in seconds. `cough` has rows only
    if a reference marks one. `annotated` names classes to score even though none does.
    `own_output` counts the recordings whose two sides are the same, up to rounding.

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
    references, predictions = (
        {id_: rows if isinstance(rows, list) else list(rows) for id_, rows in side.items()}
        for side in (references, predictions)
    )
    counts = count(references, predictions, rule, name, annotated)
    note_unscored(counts)
    # Comparing the segments costs as much as scoring them, so the counts rule it out first.
    suspect = counts.agreeing(within=_ROUNDING).any()
    own = len(own_output(references, predictions)) if suspect else 0
    return scores_from_counts(counts, rule, own_output=own)


def scores_from_counts(counts: Counts, rule: Rule, **constants: object) -> pd.DataFrame:
    """A row for each segmenter, label and metric, with `constants` as further columns."""
    columns, segmenters, labels = counts.columns, counts.segmenters, counts.labels
    if pooled := rule.average == "pooled":
        columns = {name: column.sum(axis=-1, keepdims=True) for name, column in columns.items()}
    # Axes: segmenter, class, metric, recording. Pooling leaves one recording.
    values = counts.blanked(np.stack([each.value(columns) for each in METRICS.values()], axis=2))
    table = {
        "segmenter": [name for name in segmenters for _ in range(len(labels) * len(METRICS))],
        "label": [label for label in labels for _ in METRICS] * len(segmenters),
        "metric": list(METRICS) * (len(labels) * len(segmenters)),
        "value": counts.with_overall(defined_mean(values)).ravel(),
    }
    if not pooled:
        each = counts.with_overall(values)
        squares = (each - defined_mean(each)[..., None]) ** 2
        table["std"] = np.sqrt(defined_mean(squares, lost_degrees=1)).ravel()
    for name in EVENT_COUNTS:
        table[name] = np.repeat(counts.total(name), len(METRICS))
    return pd.DataFrame({**table, "rule": str(rule), **constants}, copy=False)


def note_unscored(counts: Counts) -> None:
    for row, label in enumerate(counts.classes):
        if label not in counts.annotated and (
            unscored := counts.columns["predicted_events"][:, row].sum()
        ):
            note(
                f"The reference marks no {label}, so its metrics are undefined and "
                f"{unscored} predicted {label} events went unscored. "
                f'If there truly is none, put annotated = ["{label}"] in dataset.toml.'
            )


def checked_metric(name: str, label: str | None) -> Metric:
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    if label not in (*CLASSES, OVERALL, None):
        raise unknown("class", str(label), (*CLASSES, OVERALL))
    return METRICS[name]


def defined_mean(values: Floats, lost_degrees: int = 0) -> Floats:
    """Over the last axis, where defined. numpy's own warns about each empty slice."""
    defined = np.isfinite(values).sum(axis=-1) - lost_degrees
    return divide(np.nansum(values, axis=-1), np.maximum(defined, 0))
