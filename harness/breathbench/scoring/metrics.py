"""Every metric, and the per-recording counts that it is made of.

A metric is a ratio of counts: its parameters name those of `counts_of` that it needs, and its
docstring is the line that readers see. Counts add up over recordings, so that one definition serves
the tables, the bootstrap and the drift check.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from breathbench.core.segments import MICROSECONDS
from breathbench.scoring.matching import Matching

Floats: TypeAlias = NDArray[np.float64]
# One count for each recording, or sums of it, in any shape.
Count: TypeAlias = NDArray[Any]
# A numerator and a denominator.
Ratio: TypeAlias = tuple[Count, Count]
Best: TypeAlias = Literal["highest", "lowest", "zero"]


@dataclass(frozen=True)
class Metric:
    """The definition of a score. `METRICS` holds them all by name.

    >>> METRICS["onset_error"].unit, METRICS["onset_error"].best
    ('s', 'lowest')
    """

    name: str
    # The title of its table, and its column's heading there.
    table: str
    heading: str
    # Empty for a share from 0 to 1. With "s", the formula gives microseconds.
    unit: str
    best: Best
    # A share of whole events, which cannot be finer than one of them.
    of_events: bool
    description: str
    counts: tuple[str, ...]
    formula: Callable[..., Ratio]

    @property
    def column(self) -> str:
        return f"{self.heading} ({self.unit})" if self.unit else self.heading

    def title(self, label: str) -> str:
        """Its name away from its table, as in "breath event F1"."""
        name = self.name.replace("_", " ").replace("f1", "F1").replace("iou", "IoU")
        return f"{label} {name}{self.column.removeprefix(self.heading)}"

    def ratio(self, counts: Mapping[str, Count]) -> Ratio:
        return self.formula(*[counts[name] for name in self.counts])

    def value(self, counts: Mapping[str, Count]) -> Floats:
        """The metric, element by element. It is NaN where the denominator is zero."""
        numerator, denominator = self.ratio(counts)
        return divide(numerator, denominator * MICROSECONDS if self.unit == "s" else denominator)

    def merit(self, value: Any) -> Any:
        """The value turned so that more is better."""
        return {"highest": value, "lowest": -value, "zero": -abs(value)}[self.best]


METRICS: dict[str, Metric] = {}
# Every table shows these beside its metrics.
EVENT_COUNTS = ("reference_events", "predicted_events", "pairs")


def divide(numerator: Any, denominator: Any) -> Floats:
    """NaN, and no warning, where the denominator is zero."""
    return np.asarray(numerator / np.where(denominator, denominator, np.nan))


def metric(
    table: str, heading: str, unit: str = "", best: Best = "highest", *, of_events: bool = False
) -> Callable[[Callable[..., Ratio]], Metric]:
    def define(formula: Callable[..., Ratio]) -> Metric:
        name, counts = formula.__name__, tuple(inspect.signature(formula).parameters)
        line = formula.__doc__ or ""
        METRICS[name] = Metric(name, table, heading, unit, best, of_events, line, counts, formula)
        return METRICS[name]

    return define


def counts_of(m: Matching) -> dict[str, Count]:
    """One class's counts for each recording: the columns of counts.csv. `_us` is microseconds."""
    reference_us, predicted_us = m.time(m.reference), m.time(m.predicted)
    marked, found = m.paired_reference, m.paired_predicted
    ious = m.shared[m.pairs] / m.union[m.pairs]
    return {
        "recordings": np.ones(m.recordings, np.int64),
        "reference_events": m.total(m.reference),
        "predicted_events": m.total(m.predicted),
        "pairs": m.total(marked),
        "reference_us": reference_us,
        "predicted_us": predicted_us,
        "shared_us": m.total(m.overlaps, m.shared),
        "total_error_us": np.abs(predicted_us - reference_us),
        "onset_error_us": m.total(marked, np.abs(found.starts - marked.starts)),
        "offset_error_us": m.total(marked, np.abs(found.ends - marked.ends)),
        "duration_error_us": m.total(marked, np.abs(found.lengths - marked.lengths)),
        "boundary_hits": m.hits_within(m.rule.tolerance),
        "iou_sum": np.bincount(marked.recordings, ious, m.recordings).astype(float),
    }


@metric("Event", "precision", of_events=True)
def event_precision(pairs: Count, predicted_events: Count) -> Ratio:
    """The share of predicted events that pair with a reference event."""
    return pairs, predicted_events


@metric("Event", "recall", of_events=True)
def event_recall(pairs: Count, reference_events: Count) -> Ratio:
    """The share of reference events that pair with a predicted event."""
    return pairs, reference_events


@metric("Event", "F1", of_events=True)
def event_f1(pairs: Count, predicted_events: Count, reference_events: Count) -> Ratio:
    """The harmonic mean of event precision and recall."""
    return 2 * pairs, predicted_events + reference_events


@metric("Time", "precision")
def time_precision(shared_us: Count, predicted_us: Count) -> Ratio:
    """The share of predicted time that the reference marks too."""
    return shared_us, predicted_us


@metric("Time", "recall")
def time_recall(shared_us: Count, reference_us: Count) -> Ratio:
    """The share of reference time that was predicted too."""
    return shared_us, reference_us


@metric("Time", "F1")
def time_f1(shared_us: Count, predicted_us: Count, reference_us: Count) -> Ratio:
    """The harmonic mean of time precision and recall."""
    return 2 * shared_us, predicted_us + reference_us


@metric("Boundary", "onset error", "s", "lowest")
def onset_error(onset_error_us: Count, pairs: Count) -> Ratio:
    """The mean distance between the onsets of a pair."""
    return onset_error_us, pairs


@metric("Boundary", "offset error", "s", "lowest")
def offset_error(offset_error_us: Count, pairs: Count) -> Ratio:
    """The mean distance between the offsets of a pair."""
    return offset_error_us, pairs


@metric("Boundary", "hit rate", of_events=True)
def boundary_hit_rate(boundary_hits: Count, predicted_events: Count) -> Ratio:
    """The share of predicted boundaries within the tolerance of a reference one of their kind."""
    return boundary_hits, 2 * predicted_events


@metric("Duration", "duration error", "s", "lowest")
def duration_error(duration_error_us: Count, pairs: Count) -> Ratio:
    """The mean absolute difference between the lengths of a pair."""
    return duration_error_us, pairs


@metric("Duration", "total duration error", "s", "lowest")
def total_duration_error(total_error_us: Count, recordings: Count) -> Ratio:
    """The mean absolute difference between a recording's predicted and reference time."""
    return total_error_us, recordings


@metric("Duration", "bias", "s", "zero")
def duration_bias(predicted_us: Count, reference_us: Count, recordings: Count) -> Ratio:
    """The mean of a recording's predicted time minus its reference time."""
    return predicted_us - reference_us, recordings


@metric("IoU", "time IoU")
def time_iou(shared_us: Count, predicted_us: Count, reference_us: Count) -> Ratio:
    """The time that both sides mark, as a share of the time that either marks."""
    return shared_us, reference_us + predicted_us - shared_us


@metric("IoU", "matched IoU")
def matched_iou(iou_sum: Count, pairs: Count) -> Ratio:
    """The mean over pairs of their shared time as a share of their union."""
    return iou_sum, pairs
