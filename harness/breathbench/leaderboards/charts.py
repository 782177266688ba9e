"""A board's charts, laid out once for the page and for saved figures."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, cycle
from math import ceil, floor, isfinite, log, log10

from breathbench.core.names import untuned
from breathbench.leaderboards import captions
from breathbench.leaderboards.model import ALL_SPEECH, Board
from breathbench.leaderboards.tables import BoardTables
from breathbench.reports.shapes import INK, WIDTH, Area, Chart, Line, Points, Text
from breathbench.reports.tables import Table
from breathbench.scoring.curves import BY_OVERLAP, BY_TOLERANCE

NAMES = ("ranking", "precision-recall", "overlap", "tolerance", "breath-time")

# Okabe and Ito's colours, which stay apart for colour-blind readers, and then some of Paul Tol's.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222"]
_COLOURS += ["#882255", "#999933", "#332288", "#44aa99", "#aa4499"]
_FAINT, _GRID = "#566070", "#d9dee5"
_SHARES = {"#b84f00": "#ffffff", "#8ccbf0": INK, "#e2e5ea": INK}  # and the text on each
_MARGIN, _RIGHT, _ROW, _PLOT_HEIGHT = 10, WIDTH - 16, 17, 200
_FIFTHS = [step / 5 for step in range(6)]

Scale = Callable[[float], float]


def colours_of(boards: Iterable[Board]) -> dict[str, str]:
    """One for each segmenter, whatever its board and rank, and whether or not it is tuned."""
    names = sorted({untuned(name) for board in boards for name in board.names})
    return dict(zip(names, cycle(_COLOURS))) | {ALL_SPEECH: "#98a1ad"}


class BoardCharts:
    def __init__(self, tables: BoardTables, colours: Mapping[str, str]) -> None:
        self._of, self._board, self._colours = tables, tables.board, colours

    def every(self) -> list[Chart]:
        of, share = self._of, f"Shared time as a share of {self._board.rule.overlap_of}"
        return [
            self._ranking(),
            *map(self._precision_recall, self._board.precision_recall["label"].unique()),
            self._curves("overlap", of.overlap(), list(BY_OVERLAP), share, "Event F1", float),
            self._curves(
                "tolerance", of.tolerance(), list(BY_TOLERANCE), "Tolerance (s)", "Hit rate", log
            ),
            *map(self._breath_time, of.breath_time()),
        ]

    def _ranking(self) -> Chart:
        chart = self._start("ranking", f"Ranked by {captions.figure(self._board)}")
        cells = [self._of.cell(name) for name in self._of.names]
        numbers = [n for cell in cells for n in (cell.value, cell.low, cell.high) if isfinite(n)]
        ticks = _round_numbers([0, *numbers]) if self._of.metric.unit else _FIFTHS
        top, left = chart.height, self._name_rows(chart)
        x, rows = _scale(ticks[0], ticks[-1], left, _RIGHT - 38), chart.height
        for tick in ticks:
            chart.shapes.append(Line([(x(tick), top), (x(tick), rows)], _GRID))
            chart.shapes.append(Text(x(tick), rows + 14, f"{tick:g}", "middle", colour=_FAINT))
        for i, (name, cell) in enumerate(zip(self._of.names, cells, strict=True)):
            y, pen = top + _ROW * (i + 0.5), self._pen(name)
            chart.shapes.append(Text(WIDTH - _MARGIN, y + 4, cell.text, "end"))
            if cell.interval:
                chart.shapes.append(pen([(x(cell.low), y), (x(cell.high), y)]))
            if isfinite(cell.value):
                dot = pen([(x(cell.value), y), (x(cell.value) + 0.1, y)])
                chart.shapes.append(dot._replace(width=9, dashes=()))
        chart.height += 20
        return self._end(chart, f"Lines: 95% intervals over {captions.resampled(self._board)}.")

    def _precision_recall(self, label: str) -> Chart:
        chart = self._start("precision-recall", f"Precision and recall of {label} time")
        x, y = _axes(chart, _FIFTHS, "Recall", "Precision", float)
        curves, legend = self._board.precision_recall, {}
        drawn: list[tuple[str, Points]] = []
        for name in sorted(self._board.names, key=lambda name: name != untuned(name)):
            own = curves[(curves["segmenter"] == name) & (curves["label"] == label)]
            points = _points(x, y, own["recall"], own["precision"])
            if points and (untuned(name), points) not in drawn:  # tuning can leave it as it was
                drawn.append((untuned(name), points))
                chart.shapes.append(self._pen(name)(points))
                legend[name] = f", AP {own['average_precision'].iloc[0]:.3f}"
        self._legend(chart, legend)
        return self._end(chart, "Each line follows a threshold on that segmenter's probabilities.")

    def _curves(
        self, name: str, table: Table, steps: list[float], across: str, up: str, warp: Scale
    ) -> Chart:
        """A line for each row of a table whose columns are the shares at each step."""
        chart, drawn = self._start(name, table.title), []
        x, y = _axes(chart, steps, across, up, warp)
        for segmenter, (_, *cells) in reversed([*zip(self._of.names, table.rows, strict=True)]):
            if points := _points(x, y, steps, (cell.value for cell in cells)):
                line, low = (
                    self._pen(segmenter)(points),
                    _points(x, y, steps, (c.low for c in cells)),
                )
                band = [*low, *_points(x, y, steps, (cell.high for cell in cells))[::-1]]
                chart.shapes += [Area(band, line.colour, segmenter), line]
                drawn.append(segmenter)
        self._legend(chart, dict.fromkeys(reversed(drawn), ""))
        return self._end(chart)

    def _breath_time(self, table: Table) -> Chart:
        chart = self._start("breath-time", table.title)
        for i, (header, colour) in enumerate(zip(table.headers[1:], _SHARES, strict=True)):
            left, y = _MARGIN + 110 * i, chart.height
            chart.shapes += [_box(left, left + 11, y, 11, colour), Text(left + 16, y + 10, header)]
        chart.height += 20
        top, x = chart.height, _scale(0, 1, self._name_rows(chart), _RIGHT)
        for i, (_, *cells) in enumerate(table.rows):
            y, shares = top + _ROW * i + 1.5, [c.value for c in cells if isfinite(c.value)]
            for share, end, fill in zip(shares, accumulate(shares), _SHARES, strict=False):
                chart.shapes += [_box(x(end - share), x(end), y, _ROW - 3, fill)] * (share > 0)
                text = Text(x(end - share / 2), y + 11, f"{share:.0%}", "middle", 10, _SHARES[fill])
                chart.shapes += [text] * (share >= 0.1)
        chart.height += 4
        return self._end(chart, table.notes[0])

    def _start(self, name: str, title: str) -> Chart:
        chart, caveats = Chart(name, title, height=_MARGIN), self._board.caveats
        _paragraph(chart, title, 14, INK, bold=True)
        _paragraph(chart, f"{caveats.data} ({caveats.rule})", 10, _FAINT)
        chart.height += 12
        return chart

    def _end(self, chart: Chart, *notes: str) -> Chart:
        for note in [*notes, *captions.guided_note(self._board), *self._board.caveats.notes]:
            _paragraph(chart, note, 10, _FAINT)
        chart.height += _MARGIN
        return chart

    def _pen(self, name: str) -> Callable[[Points], Line]:
        dashes = (2, 3) if name == ALL_SPEECH else (6, 3) if name != untuned(name) else ()
        return lambda points: Line(points, self._colours[untuned(name)], 2, dashes, name)

    def _name_rows(self, chart: Chart) -> float:
        """Write a row's name for each segmenter, and return where the rest of a row may start."""
        names = [self._label(name, 36) for name in self._of.names]
        right = _MARGIN + 5.6 * max(map(len, names))
        for name in names:
            chart.shapes.append(Text(right, chart.height + 12, name, "end"))
            chart.height += _ROW
        return right + 12

    def _legend(self, chart: Chart, entries: Mapping[str, str]) -> None:
        labels = [self._label(name, 56) + more for name, more in entries.items()]
        rows = ceil(len(labels) / (2 if max(map(len, labels), default=0) <= 33 else 1))
        for i, (name, label) in enumerate(zip(entries, labels, strict=True)):
            x, y = _MARGIN + (WIDTH / 2 - 5) * (i // rows), chart.height + _ROW * (i % rows) + 8
            chart.shapes.append(self._pen(name)([(x, y), (x + 24, y)]))
            chart.shapes.append(Text(x + 30, y + 4, label, series=name))
        chart.height += _ROW * rows + 2

    def _label(self, name: str, most: int) -> str:
        """A long name keeps its end, where its settings are."""
        short = name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
        return short + self._of.marks(name)


def _axes(
    chart: Chart, ticks: Sequence[float], across: str, up: str, warp: Scale
) -> tuple[Scale, Scale]:
    """Draw axes whose height is a share, and return the scales."""
    left, bottom = 48, chart.height + _PLOT_HEIGHT
    along, y = (
        _scale(warp(ticks[0]), warp(ticks[-1]), left, _RIGHT),
        _scale(0, 1, bottom, chart.height),
    )
    for share in _FIFTHS:
        chart.shapes.append(Line([(left, y(share)), (_RIGHT, y(share))], _GRID))
        chart.shapes.append(Text(left - 6, y(share) + 4, f"{share:g}", "end", colour=_FAINT))
    chart.shapes += [
        Text(along(warp(t)), bottom + 15, f"{t:g}", "middle", 11, _FAINT) for t in ticks
    ]
    chart.shapes.append(Text((left + _RIGHT) / 2, bottom + 32, across, "middle"))
    chart.shapes.append(Text(18, y(0.5), up, "middle", upright=True))
    chart.height = bottom + 42
    return lambda value: along(warp(value)), y


def _paragraph(chart: Chart, text: str, size: float, colour: str, *, bold: bool = False) -> None:
    for line in textwrap.wrap(text, int((WIDTH - 2 * _MARGIN) / (size * (0.56 if bold else 0.51)))):
        chart.height += size * 1.3
        chart.shapes.append(Text(_MARGIN, chart.height, line, "start", size, colour, bold))


def _scale(least: float, most: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * (value - least) / (most - least)


def _round_numbers(values: Sequence[float]) -> list[float]:
    """Up to six ticks that enclose the values."""
    least, most = min(values), max(*values, min(values) + 0.001)
    power = 10 ** floor(log10((most - least) / 4))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * 4 >= most - least)
    return [round(step * n, 9) for n in range(floor(least / step), ceil(most / step) + 1)]


def _points(x: Scale, y: Scale, across: Iterable[float], up: Iterable[float]) -> Points:
    return [(x(a), y(b)) for a, b in zip(across, up, strict=True) if isfinite(a + b)]


def _box(left: float, right: float, top: float, height: float, colour: str) -> Area:
    return Area([(left, top), (right, top), (right, top + height), (left, top + height)], colour)
