"""The scores of one segmenter that moved beyond their tolerances, and where."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from math import isnan, nan
from typing import TypeAlias

import numpy as np
import pandas as pd

from breathbench.core.segments import MICROSECONDS
from breathbench.drift.config import BOUNDARY_SHIFT
from breathbench.drift.movement import Movement
from breathbench.drift.report import Difference, Mover, Verdict
from breathbench.scoring.counts import OVERALL, Counts
from breathbench.scoring.events import Integers
from breathbench.scoring.metrics import METRICS

# (label, metric) -> value
Values: TypeAlias = Mapping[tuple[str, str], float]
Tolerance: TypeAlias = Callable[[str], float]

# So that a difference exactly at its tolerance passes, and a sum's last bit is never drift.
_ROUNDING = 1e-9
_DEVIATION = " std"


def score_values(scores: pd.DataFrame) -> Values:
    """One segmenter's scores, with their deviations where the rule has them."""
    return {
        (row["label"], row["metric"] + suffix): float(row[column])
        for column, suffix in (("value", ""), ("std", _DEVIATION))
        if column in scores
        for row in scores.to_dict("records")
    }


def score_differences(
    old: Values, new: Values, tolerance: Tolerance, excused: Values
) -> Iterator[Difference]:
    """`excused` is the part of each change that does not count."""
    for label, metric in {**old, **new}:
        before, after = old.get((label, metric), nan), new.get((label, metric), nan)
        limit = tolerance(metric.removesuffix(_DEVIATION))
        change = after - before - np.nan_to_num(excused.get((label, metric), 0.0))
        if isnan(before) != isnan(after) or abs(change) > limit + _ROUNDING:
            verdict = _verdict(metric, before, after)
            yield Difference(label, metric, before, after, after - before, limit, verdict)


def boundary_differences(movement: Movement, tolerance: Tolerance) -> Iterator[Difference]:
    limit = tolerance(BOUNDARY_SHIFT)
    for label in movement.classes:
        if (shift := movement.shift(label)) > limit + _ROUNDING:
            yield Difference(label, BOUNDARY_SHIFT, 0.0, shift, shift, limit, "moved")


def with_improvements_accepted(differences: list[Difference]) -> list[Difference]:
    """What has no direction passes too, if it comes with a gain and with no loss."""
    verdicts = [
        # Two classes' biases cancel in their mean, so a gain in one can look like a loss there.
        "moved" if _is_mean_bias(each) and each.verdict == "worse" else each.verdict
        for each in differences
    ]
    passing = {"better", "moved"} if set(verdicts) == {"better", "moved"} else {"better"}
    return [
        replace(each, accepted=verdict in passing)
        for each, verdict in zip(differences, verdicts, strict=True)
    ]


def movers(counts: Counts, ids: list[str], relabelled: Integers) -> list[Mover]:
    """The recordings that changed, from a segmenter's old and new counts."""
    names = [(label, metric) for metric in METRICS for label in counts.classes]
    values = [counts.blanked(metric.value(counts.columns)) for metric in METRICS.values()]
    before, after = np.concatenate(values, axis=1)
    changes = np.nan_to_num(np.abs(after - before))
    largest = changes.max(axis=0)
    found = []
    for i in np.lexsort((-largest, -relabelled)):
        if relabelled[i] or largest[i] > _ROUNDING:
            label, metric = names[row := changes[:, i].argmax()]
            old, new = float(before[row, i]), float(after[row, i])
            found.append(Mover(ids[i], int(relabelled[i]) / MICROSECONDS, label, metric, old, new))
    return found


def _is_mean_bias(each: Difference) -> bool:
    return each.label == OVERALL and each.metric in METRICS and METRICS[each.metric].best == "zero"


def _verdict(metric: str, old: float, new: float) -> Verdict:
    if isnan(new):
        return "undefined"
    if metric not in METRICS:
        return "moved"
    gain = METRICS[metric].merit(new) - METRICS[metric].merit(old)
    if abs(gain) <= _ROUNDING:  # a bias that changed its sign
        return "moved"
    return "worse" if gain < 0 else "better"
