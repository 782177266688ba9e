"""What a leaderboard draws beside the metrics: two curves, and where each class's time went."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

from breathbench.scoring.events import Events
from breathbench.scoring.matching import Matching
from breathbench.scoring.metrics import (
    Count,
    Metric,
    Ratio,
    boundary_hit_rate,
    event_f1,
    time_recall,
)


def _point(base: Metric, count: str, where: str, heading: str) -> Metric:
    """The metric with its first count taken at another setting."""
    counts = (f"{count}_{where}", *base.counts[1:])
    return replace(base, name=f"{base.name}_{where}", heading=heading, counts=counts)


def _share(name: str, heading: str, *counts: str) -> Metric:
    return replace(time_recall, name=name, heading=heading, counts=(*counts, "reference_us"))


def _missed(confused_us: Count, shared_us: Count, reference_us: Count) -> Ratio:
    return reference_us - shared_us - confused_us, reference_us


BY_OVERLAP = {
    at: _point(event_f1, "pairs", f"at_{at}", f"{at:g}")
    for at in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
}
BY_TOLERANCE = {
    at: _point(boundary_hit_rate, "hits", f"within_{at}", f"{at:g} s")
    for at in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0)
}
# Shares of a class's reference time, which add up to 1. The headings are those for breath.
CONFUSION = [
    _share("time_found", "called breath", "shared_us"),
    _share("time_confused", "called speech", "confused_us"),
    replace(_share("time_missed", "missed", "confused_us", "shared_us"), formula=_missed),
]
CURVES = [*BY_OVERLAP.values(), *BY_TOLERANCE.values(), *CONFUSION]


def curve_counts(m: Matching, others: Iterable[Events]) -> dict[str, Count]:
    """The counts that `CURVES` need. Time given only to the `others` classes is confused."""
    unfound = m.reference.without(m.predicted)
    counts = {"confused_us": m.time(unfound) - m.time(reduce(Events.without, others, unfound))}
    rule = replace(m.rule, match="iou") if m.rule.match == "collar" else m.rule
    for overlap, point in BY_OVERLAP.items():
        counts[point.counts[0]] = m.total(m.overlaps.take(m.pair(replace(rule, overlap=overlap))))
    for tolerance, point in BY_TOLERANCE.items():
        counts[point.counts[0]] = m.hits_within(tolerance)
    return counts
