"""What a leaderboard draws beside the metrics: two curves, and where each class's time went."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

from breathbench.scoring import metrics
from breathbench.scoring.events import Events
from breathbench.scoring.matching import Matching
from breathbench.scoring.metrics import Count, Metric, Ratio


def _variant(base: Metric, name: str, heading: str, first_count: str) -> Metric:
    return replace(base, name=name, heading=heading, counts=(first_count, *base.counts[1:]))


def _missed(confused_us: Count, shared_us: Count, reference_us: Count) -> Ratio:
    return reference_us - shared_us - confused_us, reference_us


BY_OVERLAP = {
    at: _variant(metrics.event_f1, f"event_f1_at_{at}", f"{at:g}", f"pairs_at_{at}")
    for at in (tenths / 10 for tenths in range(1, 10))
}
BY_TOLERANCE = {
    at: _variant(
        metrics.boundary_hit_rate,
        f"boundary_hit_rate_within_{at}",
        f"{at:g} s",
        f"hits_within_{at}",
    )
    for at in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0)
}
# Shares of a class's reference time, which add up to 1. The headings are those for breath.
_RECALL, _CONFUSED = metrics.time_recall, "confused_us"
CONFUSION = [
    replace(_RECALL, name="time_found", heading="called breath"),
    _variant(_RECALL, "time_confused", "called speech", _CONFUSED),
    replace(
        _RECALL,
        name="time_missed",
        heading="missed",
        counts=(_CONFUSED, *_RECALL.counts),
        formula=_missed,
    ),
]
CURVES = [*BY_OVERLAP.values(), *BY_TOLERANCE.values(), *CONFUSION]


def curve_counts(m: Matching, others: Iterable[Events]) -> dict[str, Count]:
    """The counts that `CURVES` need. Time given only to the `others` classes is confused."""
    unfound = m.reference.without(m.predicted)
    missed = reduce(Events.without, others, unfound)
    counts = {_CONFUSED: m.total(unfound, unfound.lengths) - m.total(missed, missed.lengths)}
    rule = replace(m.rule, match="iou") if m.rule.match == "collar" else m.rule
    for overlap, point in BY_OVERLAP.items():
        again = Matching(m.candidates, replace(rule, overlap=overlap), m.recordings)
        counts[point.counts[0]] = metrics.pairs(again)
    for tolerance, point in BY_TOLERANCE.items():
        counts[point.counts[0]] = m.hits_within(tolerance)
    return counts
