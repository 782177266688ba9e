"""A board's tables, before they take a format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

import pandas as pd

from breathbench.core.segments import BREATH, SPEECH
from breathbench.leaderboards import wording
from breathbench.leaderboards.lineup import ALL_SPEECH
from breathbench.leaderboards.model import Board
from breathbench.reports.tables import TITLES, format_number
from breathbench.scoring.curves import BY_OVERLAP, BY_TOLERANCE, CONFUSION
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS, Metric

LABELS = ("breath", "speech", "overall")


@dataclass(frozen=True)
class Cell:
    text: str
    # The number behind the text, if there is one.
    value: float = nan
    low: float = nan
    high: float = nan

    @property
    def interval(self) -> str:
        return "" if isnan(self.low) else f"({format_number(self.low)}, {format_number(self.high)})"

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".rstrip()


@dataclass(frozen=True)
class Section:
    title: str
    # The data and the rule.
    setting: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    text_columns: int = 1


class Sections:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.names = [*(entrant.name for entrant in board.entrants), ALL_SPEECH]
        records = board.figures.to_dict("records")
        self._records = {(r["segmenter"], r["label"], r["metric"]): r for r in records}
        self._failures = {e.name: e.failures for e in board.entrants if e.failures}

    def ranking(self) -> Section:
        """The ranked figure, with its siblings and the one that all speech scores well on."""
        board = self.board
        ranked, table = (board.label, board.metric), METRICS[board.metric].table
        siblings = [(board.label, m.name) for m in METRICS.values() if m.table == table]
        others = [key for key in dict.fromkeys([*siblings, (SPEECH, "time_f1")]) if key != ranked]
        rows = []
        for name in self.names:
            place, tied = _ranks(self._records[name, *ranked])
            figures = [self._figure(name, *key) for key in others]
            first = [place, self._name(name), self._figure(name, *ranked), tied]
            rows.append([*first, *figures, *self._events(name, board.label)])
        headers = [
            _heading(METRICS[m]) if (c, m) in siblings else wording.figure_name(c, m)
            for c, m in others
        ]
        return self._section(
            wording.ranked_by(board),
            ["rank", "segmenter", wording.figure_name(*ranked), "tied ranks", *headers, *"RPM"],
            rows,
            [
                *wording.verdict(board),
                *wording.cautions(board),
                f"Labels made by: {wording.labelled_by(board)}. {wording.size(board)}. "
                f"In brackets: 95% intervals over {wording.resampled(board)}. {wording.EVENTS}",
            ],
            text_columns=2,
        )

    def entrants(self) -> Section:
        rows = [
            [
                self._name(entrant.name),
                Cell("; ".join(entrant.training_data) or "none declared"),
                Cell(wording.listed(entrant.parameters, "=") or "-"),
                Cell(wording.listed(entrant.versions, " ") or "-"),
                Cell(str(entrant.failures), entrant.failures),
                _speed(entrant.speed),
            ]
            for entrant in self.board.entrants
        ]
        headers = ["segmenter", "training data", "parameters", "versions", "failures", "speed"]
        note = (
            "Speed is in multiples of real time on one thread, without loading or decoding, on "
            "whichever machine made each result."
        )
        return self._section("Segmenters", headers, rows, [note], text_columns=4)

    def overlap(self) -> Section:
        collar = self.board.rule.match == "collar"
        name = wording.figure_name(self.board.label, "event_f1")
        notes = ["A collar has no overlap, so this curve matches by IoU."] * collar
        title = f"How {name} moves with the overlap required"
        return self._grid(title, self.board.label, BY_OVERLAP.values(), notes)

    def tolerance(self) -> Section:
        name = wording.figure_name(self.board.label, "boundary_hit_rate")
        title = f"How {name} moves with the tolerance"
        return self._grid(title, self.board.label, BY_TOLERANCE.values())

    def breath_time(self) -> Section:
        note = "Shares of the time that the reference calls breath. Missed time got neither label."
        return self._grid("Where the breath time went", BREATH, CONFUSION, [note])

    def metrics(self) -> list[Section]:
        """All the metrics of every class, in the tables that `run` prints."""
        sections = []
        for table, title in TITLES.items():
            metrics = [metric for metric in METRICS.values() if metric.table == table]
            rows = [
                [
                    Cell(label),
                    self._name(name),
                    *(self._figure(name, label, metric.name) for metric in metrics),
                    *self._events(name, label),
                ]
                for label in LABELS
                for name in self.names
            ]
            headers = ["class", "segmenter", *map(_heading, metrics), *"RPM"]
            sections.append(self._section(f"{title} metrics", headers, rows, [wording.EVENTS], 2))
        return sections

    def comparisons(self) -> Section:
        table = self.board.p_values
        rows = [[self._name(name), *map(_p_value, table.loc[name])] for name in table.index]
        note = f"Corrected p-values. Above {ALPHA} is a tie. {wording.ranked_by(self.board)}."
        return self._section("Paired tests", ["segmenter", *table.columns], rows, [note])

    def _grid(
        self, title: str, label: str, measures: Iterable[Metric], notes: Sequence[str] = ()
    ) -> Section:
        measures = list(measures)
        rows = [
            [self._name(name), *(self._figure(name, label, m.name) for m in measures)]
            for name in self.names
        ]
        return self._section(title, ["segmenter", *(m.heading for m in measures)], rows, notes)

    def _section(
        self,
        title: str,
        headers: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        notes: Sequence[str],
        text_columns: int = 1,
    ) -> Section:
        whole = " of the whole board" if self.board.group else ""
        failures = [
            f"(!) {name} failed on {wording.counted(number, 'recording')}{whole}, scored as empty."
            for name, number in self._failures.items()
        ]
        setting = f"{wording.title(self.board)} ({self.board.rule})"
        return Section(title, setting, headers, rows, [*notes, *failures], text_columns)

    def _name(self, name: str) -> Cell:
        return Cell(f"{name} (!)" if name in self._failures else name)

    def _figure(self, name: str, label: str, metric: str) -> Cell:
        record = self._records[name, label, metric]
        return Cell(format_number(record["value"]), record["value"], record["low"], record["high"])

    def _events(self, name: str, label: str) -> list[Cell]:
        record = self._records[name, label, self.board.metric]
        return [Cell(str(record[column]), record[column]) for column in EVENT_COUNTS]


def _ranks(record: Mapping[Any, Any]) -> tuple[Cell, Cell]:
    if pd.isna(place := record["rank"]):
        return Cell("-"), Cell("-")
    best, worst = record["best_rank"], record["worst_rank"]
    return Cell(str(place), place), Cell(f"{best}-{worst}" if best < worst else "none", place)


def _heading(metric: Metric) -> str:
    return f"{metric.heading} ({metric.unit})" if metric.unit else metric.heading


def _speed(speed: float | None) -> Cell:
    if speed is None:
        return Cell("-")
    return Cell(f"{speed:,.0f}x" if speed >= 10 else f"{speed:.2g}x", speed)


def _p_value(p: float) -> Cell:
    return Cell("<0.001" if p < 0.001 else format_number(p) + " tie" * (p > ALPHA), p)
