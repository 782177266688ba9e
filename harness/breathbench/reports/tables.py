"""Scores as text: five tables for people, or records for programs."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tabulate import tabulate

from breathbench.core.errors import unknown
from breathbench.files import escaping
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS

TITLES = {metric.table: metric.table for metric in METRICS.values()}
ROBUSTNESS = (("breath", "event_f1"), ("speech", "time_f1"))
_STYLES = {
    "table": ("simple", escaping.plain),
    "markdown": ("pipe", escaping.markdown),
    "latex": ("latex_raw", escaping.latex),
}


@dataclass(frozen=True)
class Table:
    """Cells of text, of which the first `text_columns` align left."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    text_columns: int = 1

    def render(self, format: str) -> str:
        """As `table`, `markdown` or `latex`, with all text escaped."""
        style, escape = _STYLES[format]
        alignment = ["left" if i < self.text_columns else "right" for i in range(len(self.headers))]
        body = tabulate(
            [[escape(cell) for cell in row] for row in self.rows],
            [escape(header) for header in self.headers],
            tablefmt=style,
            disable_numparse=True,
            colalign=alignment if self.rows else None,
        )
        title, notes = escape(self.title), [escape(note) for note in self.notes]
        if format == "latex":
            caption = rf"\caption{{{' '.join([title + '.', *notes])}}}"
            return "\n".join([r"\begin{table}", r"\centering", caption, body, r"\end{table}"])
        if format == "markdown":
            return "\n\n".join([f"### {title}", body, *notes])
        return "\n".join([title, body, *notes])


def format_scores(scores: pd.DataFrame, format: str = "table") -> str:
    """Scores as `table`, `markdown`, `latex`, `csv` or `json`.

    For people, scores under several conditions become robustness tables.
    """
    if format in ("csv", "json"):
        return format_records(scores, format)
    if format not in _STYLES:
        raise unknown("format", format, [*_STYLES, "csv", "json"])
    several = "condition" in scores and scores["condition"].nunique() > 1
    tables = _robustness_tables(scores) if several else _metric_tables(scores)
    return "\n\n".join(table.render(format) for table in tables) + "\n"


def format_records(frame: pd.DataFrame, format: str) -> str:
    """Any frame as `json` or `csv`, at full precision. Undefined is null, or an empty cell."""
    if format == "json":
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
        return json.dumps(records, indent=1) + "\n"
    text = {
        str(name): frame[name].map(lambda v: escaping.to_cell(v) if isinstance(v, str) else v)
        for name in frame.select_dtypes(exclude=["number", "bool"])
    }
    headers = [escaping.to_cell(str(name)) for name in frame]
    return frame.assign(**text).to_csv(index=False, header=headers, lineterminator="\n")


def format_number(value: float) -> str:
    return "-" if pd.isna(value) else f"{value:z.3f}"


def _metric_tables(scores: pd.DataFrame) -> Iterator[Table]:
    records = scores.to_dict("records")
    cells = {(r["label"], r["segmenter"], r["metric"]): r for r in records}
    lines = dict.fromkeys((r["label"], r["segmenter"]) for r in records)
    labels = list(scores["label"].unique())
    for table, title in TITLES.items():
        metrics = [
            m for m in METRICS.values() if m.table == table and m.name in scores["metric"].array
        ]
        rows = []
        for label, segmenter in sorted(lines, key=lambda line: labels.index(line[0])):
            row = [cells.get((label, segmenter, metric.name)) for metric in metrics]
            if any_cell := next(filter(None, row), None):
                events = [str(any_cell[name]) for name in EVENT_COUNTS]
                rows.append([label, _marked(any_cell), *map(_cell, row), *events])
        if rows:
            headings = [f"{m.heading} ({m.unit})" if m.unit else m.heading for m in metrics]
            yield Table(
                f"{title} metrics{_setting(records[0])}",
                ["class", "segmenter", *headings, "R", "P", "M"],
                rows,
                ["R, P, M: reference events, predicted events, pairs.", *_failures(scores)],
                text_columns=2,
            )


def _robustness_tables(scores: pd.DataFrame) -> Iterator[Table]:
    for label, metric in ROBUSTNESS:
        chosen = scores[(scores["label"] == label) & (scores["metric"] == metric)]
        records = chosen.to_dict("records")
        cells = {(r["condition"], r["segmenter"]): _marked(r, _cell(r)) for r in records}
        segmenters = list(chosen["segmenter"].unique())
        yield Table(
            f"Robustness: {label} {METRICS[metric].table.lower()} {METRICS[metric].heading}"
            + _setting(records[0] | {"condition": ""}),
            ["condition", *segmenters],
            [
                [condition, *(cells.get((condition, name), "-") for name in segmenters)]
                for condition in chosen["condition"].unique()
            ],
            _failures(scores),
        )


def _setting(record: dict[Any, Any]) -> str:
    """What a reader must know to interpret a table that was copied alone."""
    dataset = f" on {record['dataset']}" if record.get("dataset") else ""
    synthetic = ", synthetic data" if record.get("synthetic") else ""
    condition = f", {record['condition']}" if record.get("condition") else ""
    by_model = str(record.get("labelled_by")).lower().startswith("model-labelled")
    return f"{dataset}{synthetic}{', model-labelled' * by_model}{condition} ({record['rule']})"


def _cell(record: dict[Any, Any] | None) -> str:
    if record is None or pd.isna(record["value"]):
        return "-"
    spread = f" ± {format_number(record['std'])}" if "std" in record else ""
    return format_number(record["value"]) + spread


def _marked(record: dict[Any, Any], text: str | None = None) -> str:
    return f"{text or record['segmenter']}{' (!)' if record.get('failures') else ''}"


def _failures(scores: pd.DataFrame) -> list[str]:
    if "failures" not in scores:
        return []
    failures = scores.groupby("segmenter", sort=False)["failures"].max()
    return [
        f"(!) {name} failed on {number} recording{'s' * (number != 1)}, scored as empty."
        for name, number in failures[failures > 0].items()
    ]
