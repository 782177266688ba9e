"""Scores as text: tables for people, or records for programs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Any

import pandas as pd
from tabulate import tabulate

from breathbench.core.errors import unknown
from breathbench.core.segments import SPEECH
from breathbench.files import escaping
from breathbench.results.caveats import Caveats
from breathbench.results.records import format_records
from breathbench.scoring.counts import OVERALL
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS, event_f1, time_f1

EVENT_HEADERS = ("R", "P", "M")
EVENT_NOTE = "R, P, M: reference events, predicted events, pairs."
_STYLES = {
    "table": ("simple", escaping.plain),
    "markdown": ("pipe", escaping.markdown),
    "latex": ("latex_raw", escaping.latex),
}


@dataclass(frozen=True)
class Cell:
    """Text and, for sorting and charts, any number behind it with its interval."""

    text: str
    value: float = nan
    low: float = nan
    high: float = nan

    @property
    def interval(self) -> str:
        return "" if isnan(self.low) else f"({format_number(self.low)}, {format_number(self.high)})"

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".rstrip()


@dataclass(frozen=True)
class Table:
    """The first `text_columns` align left. `caveats` add to the title and the notes."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]
    notes: Sequence[str] = ()
    text_columns: int = 1
    caveats: Caveats | None = None

    @property
    def heading(self) -> str:
        return self.caveats.heading(self.title) if self.caveats else self.title

    @property
    def footnotes(self) -> list[str]:
        return [*self.notes, *(self.caveats.notes if self.caveats else ())]

    def render(self, format: str) -> str:
        """As `table`, `markdown` or `latex`, with all text escaped."""
        style, escape = _STYLES[format]
        alignment = ["left" if i < self.text_columns else "right" for i in range(len(self.headers))]
        body = tabulate(
            [[escape(str(cell)) for cell in row] for row in self.rows],
            [escape(header) for header in self.headers],
            tablefmt=style,
            disable_numparse=True,
            colalign=alignment if self.rows else None,
        )
        title, notes = escape(self.heading), [escape(note) for note in self.footnotes]
        if format == "latex":
            caption = rf"\caption{{{' '.join([title + '.', *notes])}}}"
            return "\n".join([r"\begin{table}", r"\centering", caption, body, r"\end{table}"])
        if format == "markdown":
            return "\n\n".join([f"### {title}", body, *notes])
        return "\n".join([title, body, *notes])


def format_scores(scores: pd.DataFrame, format: str = "table") -> str:
    """Scores from `run` or `score` as `table`, `markdown`, `latex`, `csv` or `json`.

    For people, scores under several conditions become robustness tables.

    >>> from breathbench import score_segments
    >>> both = {"a": [(0, 1, "speech"), (1, 2, "breath")]}
    >>> format_scores(score_segments(both, both)).splitlines()[0]
    'Event metrics (match iou, overlap 0.5, tolerance 0.1 s, pooled)'
    """
    if format in ("csv", "json"):
        return format_records(scores, format)
    if format not in _STYLES:
        raise unknown("format", format, [*_STYLES, "csv", "json"])
    several = "condition" in scores and scores["condition"].nunique() > 1
    build = _robustness_tables if several else metric_tables
    return "\n\n".join(t.render(format) for t in build(scores, Caveats.from_table(scores))) + "\n"


def metric_tables(scores: pd.DataFrame, caveats: Caveats) -> Iterator[Table]:
    """A table for each kind of metric, with a row for each label and segmenter."""
    lines: dict[str, dict[str, dict[str, Any]]] = {}
    for r in scores.to_dict("records"):
        lines.setdefault(r["label"], {}).setdefault(r["segmenter"], {})[r["metric"]] = r
    present = [metric for metric in METRICS.values() if metric.name in scores["metric"].array]
    for title in dict.fromkeys(metric.table for metric in present):
        metrics = [metric for metric in present if metric.table == title]
        rows = [
            [
                Cell(label),
                Cell(name + caveats.marks(name)),
                *(score_cell(records.get(metric.name)) for metric in metrics),
                *event_cells(next(iter(records.values()))),
            ]
            for label, segmenters in lines.items()
            for name, records in segmenters.items()
        ]
        headers = ["class", "segmenter", *(metric.column for metric in metrics), *EVENT_HEADERS]
        yield Table(f"{title} metrics", headers, rows, [EVENT_NOTE], 2, caveats)


def score_cell(record: Mapping[Any, Any] | None) -> Cell:
    """A record's value, with its deviation or its interval if it has one."""
    if record is None or pd.isna(value := record["value"]):
        return Cell("-")
    spread = f" ± {format_number(record['std'])}" if "std" in record else ""
    return Cell(
        format_number(value) + spread, value, record.get("low", nan), record.get("high", nan)
    )


def event_cells(record: Mapping[Any, Any]) -> list[Cell]:
    numbers = [record.get(name, nan) for name in EVENT_COUNTS]
    return [Cell("-" if isnan(number) else f"{number:.0f}", number) for number in numbers]


def format_number(value: float) -> str:
    return "-" if pd.isna(value) else f"{value:z.3f}"


def _robustness_tables(scores: pd.DataFrame, caveats: Caveats) -> Iterator[Table]:
    """Speech is judged by its time, and the short sounds by their events."""
    for label in scores["label"][scores["label"] != OVERALL].unique():
        metric = time_f1 if label == SPEECH else event_f1
        chosen = scores[(scores["label"] == label) & (scores["metric"] == metric.name)]
        cells = {
            (r["condition"], r["segmenter"]): f"{score_cell(r)}{' (!)' * bool(r.get('failures'))}"
            for r in chosen.to_dict("records")
        }
        segmenters = list(chosen["segmenter"].unique())
        yield Table(
            f"Robustness: {metric.title(label)}",
            ["condition", *segmenters],
            [
                [condition, *(cells.get((condition, name), "-") for name in segmenters)]
                for condition in chosen["condition"].unique()
            ],
            caveats=replace(caveats, condition=""),
        )
