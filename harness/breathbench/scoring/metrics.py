"""The 14 metrics. Each is one division of two counts that add up over recordings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from breathbench.core.segments import MICROSECONDS

# A column of the counts table -> its values, or their sums, in any shape.
Counts: TypeAlias = Mapping[str, Any]
Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Metric:
    name: str
    table: str
    heading: str
    unit: Literal["", "s"]
    best: Literal["highest", "lowest", "zero"]
    ratio: Callable[[Counts], tuple[Any, Any]]

    def value(self, counts: Counts) -> Floats:
        """The metric, element by element. It is NaN where the denominator is zero."""
        numerator, denominator = self.ratio(counts)
        scale = MICROSECONDS if self.unit == "s" else 1
        return np.asarray(numerator / np.where(denominator, denominator * scale, np.nan))

    def merit(self, value: Any) -> Any:
        """The value turned so that more is better."""
        return {"highest": value, "lowest": -value, "zero": -abs(value)}[self.best]


def _share(name: str, table: str, heading: str, ratio: Callable[[Counts], Any]) -> Metric:
    return Metric(name, table, heading, "", "highest", ratio)


def _error(name: str, table: str, total: str, per: str) -> Metric:
    heading = name.replace("_", " ")
    return Metric(name, table, heading, "s", "lowest", lambda c: (c[total], c[per]))


def _detection(table: str, found: str, predicted: str, reference: str) -> list[Metric]:
    return [
        _share(f"{table}_precision", table, "precision", lambda c: (c[found], c[predicted])),
        _share(f"{table}_recall", table, "recall", lambda c: (c[found], c[reference])),
        _share(f"{table}_f1", table, "F1", lambda c: (2 * c[found], c[predicted] + c[reference])),
    ]


METRICS: Mapping[str, Metric] = {
    metric.name: metric
    for metric in [
        *_detection("event", "pairs", "predicted_events", "reference_events"),
        *_detection("time", "shared_us", "predicted_us", "reference_us"),
        _error("onset_error", "boundary", "onset_error_us", per="pairs"),
        _error("offset_error", "boundary", "offset_error_us", per="pairs"),
        _share(
            "boundary_hit_rate",
            "boundary",
            "hit rate",
            lambda c: (c["boundary_hits"], 2 * c["predicted_events"]),
        ),
        _error("duration_error", "duration", "duration_error_us", per="pairs"),
        _error("total_duration_error", "duration", "total_error_us", per="recordings"),
        Metric(
            "duration_bias",
            "duration",
            "bias",
            "s",
            "zero",
            lambda c: (c["predicted_us"] - c["reference_us"], c["recordings"]),
        ),
        _share(
            "time_iou",
            "iou",
            "time IoU",
            lambda c: (c["shared_us"], c["reference_us"] + c["predicted_us"] - c["shared_us"]),
        ),
        _share("matched_iou", "iou", "matched IoU", lambda c: (c["iou_sum"], c["pairs"])),
    ]
}
