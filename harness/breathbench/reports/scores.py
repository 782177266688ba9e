"""Scores as text: tables for people, or records for programs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, isnan
from typing import Any

import pandas as pd

from breathbench.core.segments import SPEECH
from breathbench.reports.tables import (
    EVENT_HEADERS,
    Cell,
    Table,
    event_cells,
    format_tables,
    score_cell,
)
from breathbench.results.caveats import Caveats
from breathbench.scoring.counts import OVERALL
from breathbench.scoring.metrics import METRICS, Metric, event_f1, time_f1


def format_scores(scores: pd.DataFrame, format: str = "table") -> str:
    """Scores from `run` or `score` as `table`, `markdown`, `latex`, `csv` or `json`.

    For people, scores under several conditions become robustness tables.

    >>> from breathbench import score_segments
    >>> both = {"a": [(0, 1, "speech"), (1, 2, "breath")]}
    >>> format_scores(score_segments(both, both)).splitlines()[0]
    'Event metrics (match iou, overlap 0.5, tolerance 0.1 s, pooled)'
    """
    several = "condition" in scores and scores["condition"].nunique() > 1
    build = _robustness_tables if several else metric_tables
    return format_tables(build(scores, Caveats.from_table(scores)), scores, format)


def metric_tables(scores: pd.DataFrame, caveats: Caveats) -> Iterator[Table]:
    """A table for each kind of metric, with a row for each label and segmenter, best first."""
    lines: dict[str, dict[str, dict[str, Any]]] = {}
    for r in scores.to_dict("records"):
        lines.setdefault(r["label"], {}).setdefault(r["segmenter"], {})[r["metric"]] = r
    present = [metric for metric in METRICS.values() if metric.name in scores["metric"].array]
    for title in dict.fromkeys(metric.table for metric in present):
        metrics = [metric for metric in present if metric.table == title]
        lead = next((m for m in metrics if m.heading == "F1"), metrics[0])
        rows = []
        for label, segmenters in lines.items():
            own = [
                [
                    Cell(label),
                    Cell(name + caveats.marks(name)),
                    *(score_cell(records.get(metric.name)) for metric in metrics),
                    *event_cells(next(iter(records.values()))),
                ]
                for name, records in segmenters.items()
            ]
            rows += _best_first(own, 2 + metrics.index(lead), lead)
        headers = ["class", "segmenter", *(metric.column for metric in metrics), *EVENT_HEADERS]
        yield Table(f"{title} metrics", headers, rows, [], 2, caveats)


def summary_table(scores: pd.DataFrame) -> Table:
    """Each class's headline figure, with the segmenters in the order of the first."""
    caveats, cells = Caveats.from_table(scores), {}
    for label in scores["label"][scores["value"].notna() & (scores["label"] != OVERALL)].unique():
        own = scores[(scores["label"] == label) & (scores["metric"] == headline(label).name)]
        cells[headline(label).title(label)] = [score_cell(r) for r in own.to_dict("records")]
    names = [Cell(name + caveats.marks(name)) for name in scores["segmenter"].unique()]
    rows = _best_first(list(zip(names, *cells.values(), strict=True)), 1, event_f1) if cells else []
    return Table("Best first", ["segmenter", *cells], rows, caveats=caveats)


def headline(label: str) -> Metric:
    """Speech is judged by its time, and the short sounds by their events."""
    return time_f1 if label == SPEECH else event_f1


def _best_first(rows: Sequence[Sequence[Cell]], by: int, metric: Metric) -> list[Sequence[Cell]]:
    return sorted(rows, key=lambda r: inf if isnan(r[by].value) else -metric.merit(r[by].value))


def _robustness_tables(scores: pd.DataFrame, caveats: Caveats) -> Iterator[Table]:
    for label in scores["label"][scores["label"] != OVERALL].unique():
        metric = headline(label)
        chosen = scores[(scores["label"] == label) & (scores["metric"] == metric.name)]
        rows: dict[str, dict[str, str]] = {}
        for r in chosen.to_dict("records"):
            mark = " (!)" if r.get("failures") else ""
            rows.setdefault(r["condition"], {})[r["segmenter"]] = f"{score_cell(r)}{mark}"
        names = list(chosen["segmenter"].unique())
        yield Table(
            f"Robustness: {metric.title(label)}",
            ["condition", *names],
            [[key, *(row.get(name, "-") for name in names)] for key, row in rows.items()],
            caveats=replace(caveats, condition=""),
        )
