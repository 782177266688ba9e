"""A board's charts, laid out once for the page and for saved figures."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, cycle
from math import ceil, floor, isfinite, log, log10
from xml.etree.ElementTree import Element

from breathbench.core.names import untuned
from breathbench.leaderboards import captions, tables
from breathbench.leaderboards.board import ALL_SPEECH, Board
from breathbench.reports.svg import INK, WIDTH, Points, area, element, image, line, text
from breathbench.reports.tables import Table
from breathbench.scoring.curves import BY_OVERLAP, BY_TOLERANCE
from breathbench.scoring.metrics import METRICS

NAMES = ("ranking", "precision-recall", "overlap", "tolerance", "breath-time")

# Okabe and Ito's colours, which stay apart for colour-blind readers, and then some of Paul Tol's.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222"]
_COLOURS += ["#882255", "#999933", "#332288", "#44aa99", "#aa4499"]
_FAINT, _GRID = "#566070", "#d9dee5"
_SHARES = {"#b84f00": "#ffffff", "#8ccbf0": INK, "#e2e5ea": INK}  # and the text on each
_MARGIN, _LEFT, _RIGHT, _ROW, _PLOT_HEIGHT = 10, 48, WIDTH - 16, 17, 200
_FIFTHS = [step / 5 for step in range(6)]

Scale = Callable[[float], float]


def colours_of(boards: Iterable[Board]) -> dict[str, str]:
    """One for each segmenter, whatever its board and rank, and whether or not it is tuned."""
    names = sorted({untuned(name) for board in boards for name in board.names})
    return dict(zip(names, cycle(_COLOURS))) | {ALL_SPEECH: "#98a1ad"}


def charts_of(board: Board, colours: Mapping[str, str]) -> Iterator[tuple[str, Element]]:
    """Each chart's kind, which is one of `NAMES`, and its SVG."""
    chart = partial(_Chart, board, colours)
    yield "ranking", chart(f"Ranked by {captions.figure(board)}").ranking()
    for label in board.precision_recall["label"].unique():
        title = f"Precision and recall of {label} time"
        yield "precision-recall", chart(title).precision_recall(label)
    overlap, tolerance, *breath_time = tables.curves(board)
    across = f"Shared time as a share of {board.rule.overlap_of}"
    yield "overlap", chart(overlap.title).curves(overlap, [*BY_OVERLAP], across, "Event F1", float)
    steps, across = [*BY_TOLERANCE], "Tolerance (s)"
    yield "tolerance", chart(tolerance.title).curves(tolerance, steps, across, "Hit rate", log)
    for table in breath_time:
        yield "breath-time", chart(table.title).shares(table)


class _Chart:
    """It grows downwards from its title. Each public method draws the rest of one kind."""

    def __init__(self, board: Board, colours: Mapping[str, str], title: str) -> None:
        self._board, self._colours, self._title = board, colours, title
        self._names, self._height = [*board.names, ALL_SPEECH], float(_MARGIN)
        self._parts: list[Element] = []
        self._paragraph(title, title=True)
        self._paragraph(f"{board.caveats.data} ({board.caveats.rule})")
        self._height += 12

    def ranking(self) -> Element:
        cells = [self._board.cell(name) for name in self._names]
        numbers = [n for cell in cells for n in (cell.value, cell.low, cell.high) if isfinite(n)]
        ticks = _round_numbers([0, *numbers]) if METRICS[self._board.metric].unit else _FIFTHS
        top, x = self._height, _scale(ticks[0], ticks[-1], self._name_rows(), _RIGHT - 38)
        for tick in ticks:
            self._add(line([(x(tick), top), (x(tick), self._height)], _GRID))
            self._add(text(x(tick), self._height + 14, f"{tick:g}", "middle", fill=_FAINT))
        for i, (name, cell) in enumerate(zip(self._names, cells, strict=True)):
            y, colour = top + _ROW * (i + 0.5), self._colours[untuned(name)]
            self._add(text(WIDTH - _MARGIN, y + 4, cell.text, "end"))
            if cell.interval:
                self._add(self._line(name, [(x(cell.low), y), (x(cell.high), y)]))
            if isfinite(cell.value):
                dot = [(x(cell.value), y), (x(cell.value) + 0.1, y)]
                self._add(line(dot, colour, stroke_width=9))
        self._height += 20
        return self._end(f"Lines: 95% intervals over {captions.resampled(self._board)}.")

    def precision_recall(self, label: str) -> Element:
        place = self._axes(_FIFTHS, "Recall", "Precision", float)
        curves, legend, drawn = self._board.precision_recall, {}, []
        for name in sorted(self._board.names, key=lambda name: name != untuned(name)):
            own = curves[(curves["segmenter"] == name) & (curves["label"] == label)]
            points = place(own["recall"], own["precision"])
            if points and (untuned(name), points) not in drawn:  # tuning can leave it as it was
                drawn.append((untuned(name), points))
                self._add(element("g", self._line(name, points), data_series=name))
                legend[name] = f", AP {own['average_precision'].iloc[0]:.3f}"
        self._legend(legend)
        return self._end("Each line follows a threshold on that segmenter's probabilities.")

    def curves(
        self, table: Table, steps: list[float], across: str, up: str, warp: Scale
    ) -> Element:
        """A line for each row of a table whose columns are the shares at each step."""
        place, drawn = self._axes(steps, across, up, warp), {}
        for name, (_, *cells) in zip(self._names, table.rows, strict=True):
            if points := place(steps, [cell.value for cell in cells]):
                band = place(steps, [cell.low for cell in cells])
                band += reversed(place(steps, [cell.high for cell in cells]))
                # The page shows it when the series is picked.
                hidden = area(band, self._colours[untuned(name)], opacity=0)
                drawn[name] = element("g", hidden, self._line(name, points), data_series=name)
        self._add(*reversed(drawn.values()))  # the best on top
        self._legend(dict.fromkeys(drawn, ""))
        return self._end()

    def shares(self, table: Table) -> Element:
        for i, (header, colour) in enumerate(zip(table.headers[1:], _SHARES, strict=True)):
            left, y = _MARGIN + 110 * i, self._height
            self._add(_box(left, left + 11, y, 11, colour), text(left + 16, y + 10, header))
        self._height += 20
        top, x = self._height, _scale(0, 1, self._name_rows(), _RIGHT)
        for i, (_, *cells) in enumerate(table.rows):
            y, shares = top + _ROW * i + 1.5, [c.value for c in cells if isfinite(c.value)]
            for share, end, fill in zip(shares, accumulate(shares), _SHARES, strict=False):
                self._add(_box(x(end - share), x(end), y, _ROW - 3, fill))
                if share >= 0.1:
                    style = {"font_size": 10, "fill": _SHARES[fill]}
                    self._add(text(x(end - share / 2), y + 11, f"{share:.0%}", "middle", **style))
        self._height += 4
        return self._end(table.notes[0])

    def _add(self, *parts: Element) -> None:
        self._parts += parts

    def _end(self, *notes: str) -> Element:
        for note in [*notes, *captions.guided_note(self._board), *self._board.caveats.notes]:
            self._paragraph(note)
        height = self._height + _MARGIN
        return image(WIDTH, height, *self._parts, role="group", aria_label=self._title)

    def _paragraph(self, words: str, *, title: bool = False) -> None:
        size, fill, weight, letters = (14, INK, "bold", 53) if title else (10, _FAINT, "normal", 82)
        for each in textwrap.wrap(words, letters):
            self._height += size * 1.3
            self._add(
                text(_MARGIN, self._height, each, font_size=size, fill=fill, font_weight=weight)
            )

    def _line(self, name: str, points: Points) -> Element:
        dashes = "2 3" if name == ALL_SPEECH else "6 3" if name != untuned(name) else ""
        style = {"stroke_dasharray": dashes, "stroke_linecap": "butt"} if dashes else {}
        return line(points, self._colours[untuned(name)], stroke_width=2, **style)

    def _name_rows(self) -> float:
        """Write a row's name for each segmenter, and return where the rest of a row may start."""
        names = [self._label(name, 36) for name in self._names]
        right = _MARGIN + 5.6 * max(map(len, names))
        for name in names:
            self._add(text(right, self._height + 12, name, "end"))
            self._height += _ROW
        return right + 12

    def _axes(
        self, ticks: Sequence[float], across: str, up: str, warp: Scale
    ) -> Callable[[Iterable[float], Iterable[float]], Points]:
        """Draw axes whose height is a share, and return what places defined values on them."""
        bottom = self._height + _PLOT_HEIGHT
        x = _scale(warp(ticks[0]), warp(ticks[-1]), _LEFT, _RIGHT)
        y = _scale(0, 1, bottom, self._height)
        for share in _FIFTHS:
            self._add(line([(_LEFT, y(share)), (_RIGHT, y(share))], _GRID))
            self._add(text(_LEFT - 6, y(share) + 4, f"{share:g}", "end", fill=_FAINT))
        for tick in ticks:
            self._add(text(x(warp(tick)), bottom + 15, f"{tick:g}", "middle", fill=_FAINT))
        self._add(text((_LEFT + _RIGHT) / 2, bottom + 32, across, "middle"))
        self._add(text(18, y(0.5), up, "middle", transform=f"rotate(-90 18 {y(0.5):g})"))
        self._height = bottom + 42
        return lambda xs, ys: [
            (x(warp(a)), y(b)) for a, b in zip(xs, ys, strict=True) if isfinite(a + b)
        ]

    def _legend(self, entries: Mapping[str, str]) -> None:
        labels = [self._label(name, 56) + more for name, more in entries.items()]
        rows = ceil(len(labels) / (2 if max(map(len, labels), default=0) <= 33 else 1))
        for i, (name, label) in enumerate(zip(entries, labels, strict=True)):
            x, y = _MARGIN + (WIDTH / 2 - 5) * (i // rows), self._height + _ROW * (i % rows) + 8
            key = self._line(name, [(x, y), (x + 24, y)]), text(x + 30, y + 4, label)
            self._add(element("g", *key, data_series=name))
        self._height += _ROW * rows + 2

    def _label(self, name: str, most: int) -> str:
        """A long name keeps its end, where its settings are."""
        short = name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
        return short + self._board.marks(name)


def _scale(least: float, most: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * (value - least) / (most - least)


def _round_numbers(values: Sequence[float]) -> list[float]:
    """Up to six ticks that enclose the values."""
    least, most = min(values), max(*values, min(values) + 0.001)
    power = 10 ** floor(log10((most - least) / 4))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * 4 >= most - least)
    return [round(step * n, 9) for n in range(floor(least / step), ceil(most / step) + 1)]


def _box(left: float, right: float, top: float, height: float, colour: str) -> Element:
    return area([(left, top), (right, top), (right, top + height), (left, top + height)], colour)
