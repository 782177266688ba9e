"""A board's tables, before they take a format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isnan, nan
from typing import Any

import pandas as pd

from breathbench.core.names import untuned
from breathbench.core.segments import BREATH
from breathbench.leaderboards import captions
from breathbench.leaderboards.model import ALL_SPEECH, Board
from breathbench.reports.scores import headline, metric_tables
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
from breathbench.scoring.metrics import METRICS, Metric, boundary_hit_rate, event_f1


class BoardTables:
    """Unless they are `full`, only the main figure has an interval, and details are left out."""

    def __init__(self, board: Board, *, full: bool = True) -> None:
        self.board, self.metric, self._full = board, METRICS[board.metric], full
        self.names = [*board.names, ALL_SPEECH]
        self.guided, self.ties = captions.guided(board), captions.ties(board)
        self._records = {(r["segmenter"], r["label"], r["metric"]): r for r in _rows(board.figures)}

    def cell(self, name: str, label: str = "", metric: str = "") -> Cell:
        """A figure with its interval: by default the ranked one."""
        return score_cell(self._record(name, label, metric))

    def marks(self, name: str) -> str:
        return self.board.caveats.marks(name) + captions.GUIDED * (name in self.guided)

    def main(self) -> list[Table]:
        """What a reader should see first."""
        pair = [self.differences(*self.board.names)] if len(self.board.names) == 2 else []
        return [self.ranking(), *self.tuning(), *self.groups(), *pair]

    def rest(self) -> list[Table]:
        curves = [self.overlap(), self.tolerance(), *self.breath_time()]
        return [self.segmenters(), *curves, *self.metrics(), self.tests()]

    def related(self) -> dict[tuple[str, Metric], str]:
        """The ranking's other columns: the rest of its metric's table, and each other class."""
        board, table = self.board, self.metric.table
        others = {(board.label, m): m.column for m in METRICS.values() if m.table == table}
        for label in board.labels:
            if label not in (BREATH, OVERALL):
                others.setdefault((label, headline(label)), headline(label).title(label))
        del others[board.label, self.metric]
        return others

    def ranking(self) -> Table:
        board, others = self.board, self.related()
        curves = board.precision_recall[board.precision_recall["label"] == board.label]
        areas = dict(zip(curves["segmenter"], curves["average_precision"], strict=True))
        rows, counts = [], slice(0 if self._full else 1, None)
        for name in self.names:
            record, ranked = self._record(name), name in self.ties
            rows.append(
                [
                    Cell(str(record["rank"]), record["rank"]) if ranked else Cell("-"),
                    self._name(name),
                    self.cell(name),
                    Cell(captions.tied_with(name, self.ties) if ranked else "-"),
                    *(self._minor(name, label, metric) for label, metric in others),
                    *[score_cell({"value": areas.get(name, nan)})] * bool(areas),
                    *event_cells(record)[counts],
                ]
            )
        headers = ["rank", "segmenter", self.metric.title(board.label), "tied with"]
        headers += [*others.values(), *["AP"] * bool(areas), *EVENT_HEADERS[counts]]
        notes = [*captions.verdict(board), *captions.cautions(board), captions.provenance(board)]
        notes[-1] += f" Reference events: {record['reference_events']:,}." * (not self._full)
        title = f"Ranked by {captions.figure(board)}"
        return self._table(title, headers, rows, notes, 2, prose=["rank", "tied with"])

    def tuning(self) -> list[Table]:
        """One table, or none if nothing was tuned."""
        tuned, rows = [r for r in _rows(self.board.segmenters) if r["tuning"]], []
        gains = captions.ranked_differences(self.board)
        by_pair = {(r["segmenter"], r["other"]): r for r in _rows(gains)}
        ways: dict[str, list[str]] = {}
        for r in tuned:
            name, plain = r["segmenter"], untuned(r["segmenter"])
            before = self._minor(plain) if plain in self.names else Cell("-")
            change, settings = score_cell(by_pair.get((name, plain))), r["tuned_settings"]
            if not self._full:
                settings = ", ".join(re.findall(r"(\w+)=", r["tuned_over"]))
            row = [Cell(plain + self.marks(name)), before, self._minor(name), change]
            rows.append([*row, Cell(settings or "the defaults")])
            ways.setdefault(r["tuning"], []).append(plain)
        said = (
            f"{', '.join(own) if len(ways) > 1 else 'Each'} got {way}." for way, own in ways.items()
        )
        notes = [" ".join([*said, "No recording was scored with settings tuned on it."])]
        headers = ["segmenter", "defaults", "tuned", "paired difference"]
        headers.append("settings chosen" if self._full else "what was tuned")
        title = f"What tuning did to {self.metric.title(self.board.label)}"
        return [self._table(title, headers, rows, notes, prose=headers[-1:])] * bool(rows)

    def groups(self) -> list[Table]:
        """One table of group by segmenter, or none if the board was not split."""
        board, rows = self.board, []
        for group in board.groups:
            figures = group.figures[group.figures["label"] == (group.absent or board.label)]
            records = _rows(figures[figures["metric"] == board.metric])
            own = {r["segmenter"]: r for r in records}
            cells = [
                Cell(f"{own[name]['predicted_events']} false")
                if group.absent
                else self._optional(score_cell(own[name]))
                for name in board.names
            ]
            counts = group.recordings, group.speakers, records[0]["reference_events"]
            rows.append([Cell(group.group), *(Cell(str(n), n) for n in counts), *cells])
        names = (self._name(name).text for name in board.names)
        headers = [board.by, "recordings", "speakers", EVENT_HEADERS[0], *names]
        notes = ["Groups differ in their speakers, and a small one says little."]
        if absent := next((group.absent for group in board.groups if group.absent), ""):
            notes.append(f"A group with no {absent} shows the number of false alarms instead.")
        title = f"{_capital(self.metric.title(board.label))} by {board.by}"
        return [self._table(title, headers, rows, notes)] * bool(rows)

    def differences(self, first: str, second: str) -> Table:
        rows = []
        for r in _rows(self.board.compare(first, second)):
            label, metric = r["label"], METRICS[r["metric"]]
            a, b = (_bare(self.cell(name, label, metric.name)) for name in (first, second))
            name = metric.title("").strip().removesuffix(" (s)")
            ahead = "A" if metric.merit(a.value) > metric.merit(b.value) else "B"
            better = Cell(ahead if r["p_value"] <= ALPHA else "-")
            rows.append([Cell(label), Cell(name), a, b, score_cell(r), better])
        notes = [
            "Errors and bias are in seconds. One is called better if a paired test of that row "
            "alone says so, and for bias if it is nearer to zero. About one row in twenty will by "
            "chance. A ranking corrects for all its pairs, so it can still show a tie.",
            *captions.cautions(self.board),
            captions.provenance(self.board),
        ]
        title = f"Paired differences of A = {self._name(first)} and B = {self._name(second)}"
        return self._table(title, ["class", "metric", "A", "B", "A - B", "better"], rows, notes, 2)

    def segmenters(self) -> Table:
        columns = ["training_data", "settings_chosen_on", "parameters", "versions"]
        columns += ["tuned_over"] * bool(self.board.segmenters["tuning"].any())
        rows = [
            [
                self._name(r["segmenter"]),
                *(Cell(r[column] or "-") for column in columns),
                Cell(str(failures := self.board.caveats.failures[r["segmenter"]]), failures),
                speed_cell(r["speed"]),
            ]
            for r in _rows(self.board.segmenters)
        ]
        prose = [column.replace("_", " ") for column in columns]
        note = (
            "Speed is in multiples of real time on one thread, without loading or decoding, on "
            "whichever machine made each result."
        )
        headers = ["segmenter", *prose, "failures", "speed"]
        return self._table("Segmenters", headers, rows, [note], prose=prose)

    def overlap(self) -> Table:
        title = f"{_capital(event_f1.title(self.board.label))} by the overlap required"
        notes = [f"The overlap is the shared time as a share of {self.board.rule.overlap_of}."]
        return self._grid(title, self.board.label, BY_OVERLAP.values(), notes)

    def tolerance(self) -> Table:
        title = f"{_capital(boundary_hit_rate.title(self.board.label))} by tolerance"
        return self._grid(title, self.board.label, BY_TOLERANCE.values())

    def breath_time(self) -> list[Table]:
        """One table, or none if the labels mark no breath."""
        note = "Shares of the time that the reference calls breath. Missed time got neither label."
        table = self._grid("Where the breath time went", BREATH, CONFUSION, [note])
        return [table] if BREATH in self.board.labels else []

    def metrics(self) -> list[Table]:
        """All the metrics of every class that has scores, in the tables that `run` prints."""
        figures = self.board.figures
        scored = figures[figures["label"].isin(self.board.labels) & figures["metric"].isin(METRICS)]
        return list(metric_tables(scored, self.board.caveats))

    def tests(self) -> Table:
        tests = self.board.p_values
        rows = [[self._name(name), *map(_p_value, tests.loc[name])] for name in tests.index]
        note = f"Corrected p-values for {captions.figure(self.board)}. Above {ALPHA} is a tie."
        return self._table("Paired tests", ["segmenter", *tests.columns], rows, [note])

    def _grid(
        self, title: str, label: str, metrics: Iterable[Metric], notes: Sequence[str] = ()
    ) -> Table:
        metrics = list(metrics)
        rows = [[self._name(n), *(self._minor(n, label, m) for m in metrics)] for n in self.names]
        return self._table(title, ["segmenter", *(m.heading for m in metrics)], rows, notes)

    def _table(
        self,
        title: str,
        headers: list[str],
        rows: list[list[Cell]],
        notes: Sequence[str],
        text_columns: int = 1,
        prose: Sequence[str] = (),
    ) -> Table:
        notes = [*notes, *captions.guided_note(self.board)]
        return Table(title, headers, rows, notes, text_columns, self.board.caveats, prose)

    def _record(self, name: str, label: str = "", metric: str = "") -> Mapping[str, Any]:
        return self._records[name, label or self.board.label, metric or self.board.metric]

    def _minor(self, name: str, label: str = "", metric: Metric | None = None) -> Cell:
        return self._optional(self.cell(name, label, metric.name if metric else ""))

    def _optional(self, cell: Cell) -> Cell:
        return cell if self._full else _bare(cell)

    def _name(self, name: str) -> Cell:
        return Cell(name + self.marks(name))


def overview(boards: Mapping[str, BoardTables]) -> list[Table]:
    """Segmenters by dataset, tuned beside the defaults. None if one ranking says as much."""
    first, *_ = every = list(boards.values())
    figures = [of.metric.title(of.board.label) for of in every]
    figure = max(figures, key=figures.count)
    rules = {of.board.caveats.rule for of in every}
    columns: dict[str, dict[str, Cell]] = {}
    notes = []
    for title, of in boards.items():
        board, leader = of.board, next(iter(of.ties), "")
        kind, own_figure = captions.kind(board), of.metric.title(board.label)
        header = f"{title} ({kind.split()[0]}{f', {own_figure}' * (own_figure != figure)})"
        for name in sorted(board.names, key=lambda name: name != untuned(name)):
            cell = of.cell(name)
            own = columns.setdefault(header if name == untuned(name) else f"{title} tuned", {})
            own[untuned(name)] = Cell(cell.text + of.marks(name), cell.value, strong=name == leader)
        about = [
            f"{board.caveats.data.replace(board.caveats.dataset, title, 1)}:",
            f"{board.description.rstrip('.') or captions.size(board)}.",
            f"Rule: {board.caveats.rule}." * (len(rules) > 1),
            board.apart and f"It differs in {board.apart}.",
            *(f"{said.partition(':')[0].rstrip('.')}." for said in captions.verdict(board)[:1]),
        ]
        notes.append(" ".join(filter(None, [*about, *board.caveats.notes])))
    names = dict.fromkeys(untuned(name) for of in every for name in of.board.names)
    rows = [[Cell(n), *(own.get(n, Cell("-")) for own in columns.values())] for n in names]
    notes.append("Bold or starred: the best on its dataset. Datasets cannot be compared.")
    notes += captions.guided_note(*(of.board for of in every))
    title = f"Overview of {figure}" + f" ({first.board.caveats.rule})" * (len(rules) == 1)
    return [Table(title, ["segmenter", *columns], rows, notes)] * (len(columns) > 1)


def speed_cell(speed: float) -> Cell:
    if isnan(speed):
        return Cell("-")
    return Cell(f"{speed:,.0f}x" if speed >= 10 else f"{speed:.2g}x", speed)


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Several times quicker than `to_dict`."""
    columns = [frame[name].tolist() for name in frame]
    return [
        dict(zip(frame.columns.tolist(), row, strict=True)) for row in zip(*columns, strict=True)
    ]


def _bare(cell: Cell) -> Cell:
    return Cell(cell.text, cell.value)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _p_value(p: float) -> Cell:
    return Cell("<0.001" if p < 0.001 else format_number(p) + " tie" * (p > ALPHA), p)
