"""What a board measures: the metrics, and the same formulas on the counts kept for the curves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any

from breathbench.core.errors import unknown
from breathbench.scoring.counts import OVERLAP_CURVE, TOLERANCE_CURVE
from breathbench.scoring.metrics import METRICS, Counts, Metric
from breathbench.scoring.scores import LABELS


def _variant(
    metric: str, name: str, table: str, heading: str, **columns: Callable[[Counts], Any]
) -> Metric:
    """A metric with some of its counts replaced."""
    base = METRICS[metric]

    def ratio(counts: Counts) -> tuple[Any, Any]:
        return base.ratio({**counts, **{key: get(counts) for key, get in columns.items()}})

    return replace(base, name=name, table=table, heading=heading, ratio=ratio)


BY_OVERLAP = {
    at: _variant("event_f1", f"event_f1_at_{at}", "overlap", f"{at:g}", pairs=itemgetter(column))
    for at, column in OVERLAP_CURVE.items()
}
BY_TOLERANCE = {
    at: _variant(
        "boundary_hit_rate",
        f"boundary_hit_rate_within_{at}",
        "tolerance",
        f"{at:g} s",
        boundary_hits=itemgetter(column),
    )
    for at, column in TOLERANCE_CURVE.items()
}


def _missed(counts: Counts) -> Any:
    return counts["reference_us"] - counts["shared_us"] - counts["confused_us"]


# Shares of a class's reference time, which add up to 1. The headings are those for breath.
TIME_SPENT = [
    _variant("time_recall", "time_found", "confusion", "called breath"),
    _variant(
        "time_recall",
        "time_confused",
        "confusion",
        "called speech",
        shared_us=itemgetter("confused_us"),
    ),
    _variant("time_recall", "time_missed", "confusion", "missed", shared_us=_missed),
]
MEASURES: Mapping[str, Metric] = {
    measure.name: measure
    for measure in [*METRICS.values(), *BY_OVERLAP.values(), *BY_TOLERANCE.values(), *TIME_SPENT]
}


def checked_metric(name: str, label: str) -> Metric:
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    if label not in LABELS:
        raise unknown("class", label, LABELS)
    return METRICS[name]


def counts_events(metric: Metric) -> bool:
    """Whether it is a share of whole events, and so cannot be finer than one of them."""
    return metric.table in ("event", "boundary", "overlap", "tolerance") and not metric.unit
