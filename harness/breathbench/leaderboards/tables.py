"""A board's tables, before they take a format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import Any

import pandas as pd

from breathbench.core.segments import BREATH, MAIN_CLASSES, SPEECH
from breathbench.leaderboards import captions
from breathbench.leaderboards.merging import ALL_SPEECH
from breathbench.leaderboards.model import Board
from breathbench.reports.scores import metric_tables
from breathbench.reports.tables import (
    EVENT_HEADERS,
    Cell,
    Table,
    event_cells,
    format_number,
    score_cell,
)
from breathbench.scoring.counts import OVERALL
from breathbench.scoring.curves import BY_OVERLAP, BY_TOLERANCE, CONFUSION
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import METRICS, Metric, boundary_hit_rate, event_f1, time_f1


class BoardTables:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.names = [*board.segmenters["segmenter"], ALL_SPEECH]
        group = board.group and f"{board.by} = {board.group}"
        within = ", ".join(filter(None, [board.caveats.condition, group]))
        self.caveats = replace(board.caveats, condition=within)
        records = board.figures.to_dict("records")
        self._records = {(r["segmenter"], r["label"], r["metric"]): r for r in records}

    def ranking(self) -> Table:
        """The ranked score, the rest of its table, and one for speech and each optional class."""
        board, metric = self.board, METRICS[self.board.metric]
        others = {(board.label, m): m.column for m in METRICS.values() if m.table == metric.table}
        for label in board.labels:
            if label == SPEECH or label not in (*MAIN_CLASSES, OVERALL):
                headline = time_f1 if label == SPEECH else event_f1
                others.setdefault((label, headline), headline.title(label))
        del others[board.label, metric]
        rows = []
        for name in self.names:
            record = self._records[name, board.label, metric.name]
            place, tied = _ranks(record)
            scores = [score_cell(self._records[name, label, m.name]) for label, m in others]
            rows.append(
                [place, self._name(name), score_cell(record), tied, *scores, *event_cells(record)]
            )
        headers = ["rank", "segmenter", metric.title(board.label), "tied ranks", *others.values()]
        notes = [
            *captions.verdict(board),
            *captions.cautions(board),
            f"Labels made by: {captions.labelled_by(board)}. {captions.size(board)}. "
            f"In brackets: 95% intervals over {captions.resampled(board)}.",
        ]
        if board.group and self.caveats.notes:
            notes.append("The recordings that follow are counted over the whole board.")
        title = captions.ranked_by(board)
        return Table(title, [*headers, *EVENT_HEADERS], rows, notes, 2, self.caveats)

    def segmenters(self) -> Table:
        rows = [
            [
                self._name(r["segmenter"]),
                Cell(r["training_data"] or "none declared"),
                Cell(r["parameters"] or "-"),
                Cell(r["versions"] or "-"),
                Cell(str(failures := self.caveats.failures[r["segmenter"]]), failures),
                _speed(r["speed"]),
            ]
            for r in self.board.segmenters.to_dict("records")
        ]
        headers = ["segmenter", "training data", "parameters", "versions", "failures", "speed"]
        note = (
            "Speed is in multiples of real time on one thread, without loading or decoding, on "
            "whichever machine made each result."
        )
        return Table("Segmenters", headers, rows, [note], 4, self.caveats)

    def overlap(self) -> Table:
        collar = self.board.rule.match == "collar"
        notes = ["A collar has no overlap, so this curve matches by IoU."] * collar
        title = f"How {event_f1.title(self.board.label)} moves with the overlap required"
        return self._grid(title, self.board.label, BY_OVERLAP.values(), notes)

    def tolerance(self) -> Table:
        title = f"How {boundary_hit_rate.title(self.board.label)} moves with the tolerance"
        return self._grid(title, self.board.label, BY_TOLERANCE.values())

    def breath_time(self) -> list[Table]:
        """One table, or none if the labels mark no breath."""
        note = "Shares of the time that the reference calls breath. Missed time got neither label."
        table = self._grid("Where the breath time went", BREATH, CONFUSION, [note])
        return [table] if BREATH in self.board.labels else []

    def metrics(self) -> list[Table]:
        """All the metrics of every class that has scores, in the tables that `run` prints."""
        figures = self.board.figures
        return list(metric_tables(figures[figures["label"].isin(self.board.labels)], self.caveats))

    def comparisons(self) -> Table:
        tests = self.board.p_values
        rows = [[self._name(name), *map(_p_value, tests.loc[name])] for name in tests.index]
        note = f"Corrected p-values. Above {ALPHA} is a tie. {captions.ranked_by(self.board)}."
        return Table("Paired tests", ["segmenter", *tests.columns], rows, [note], 1, self.caveats)

    def _grid(
        self, title: str, label: str, metrics: Iterable[Metric], notes: Sequence[str] = ()
    ) -> Table:
        metrics = list(metrics)
        rows = [
            [self._name(name), *(score_cell(self._records[name, label, m.name]) for m in metrics)]
            for name in self.names
        ]
        headers = ["segmenter", *(metric.heading for metric in metrics)]
        return Table(title, headers, rows, notes, 1, self.caveats)

    def _name(self, name: str) -> Cell:
        return Cell(name + self.caveats.marks(name))


def _ranks(record: Mapping[Any, Any]) -> tuple[Cell, Cell]:
    if pd.isna(place := record["rank"]):
        return Cell("-"), Cell("-")
    best, worst = record["best_rank"], record["worst_rank"]
    return Cell(str(place), place), Cell(f"{best}-{worst}" if best < worst else "none", place)


def _speed(speed: float) -> Cell:
    if isnan(speed):
        return Cell("-")
    return Cell(f"{speed:,.0f}x" if speed >= 10 else f"{speed:.2g}x", speed)


def _p_value(p: float) -> Cell:
    return Cell("<0.001" if p < 0.001 else format_number(p) + " tie" * (p > ALPHA), p)
