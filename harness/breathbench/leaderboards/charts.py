"""The geometry of the page's charts, which the template draws."""

from collections.abc import Callable, Iterable, Sequence
from math import isfinite, log
from typing import NamedTuple

from breathbench.reports.tables import Cell, Table

# A chart's plotting area, in the units of its SVG.
WIDTH, HEIGHT = 360, 220


class Line(NamedTuple):
    # Its row in the table, which sets its colour and dashes.
    row: int
    name: str
    points: str
    # The outline of its intervals.
    band: str


class Curves(NamedTuple):
    table: Table
    axis: str
    ticks: list[tuple[float, str]]
    lines: list[Line]


def curves(table: Table, steps: Iterable[float], axis: str, *, log_scale: bool) -> Curves:
    """A line for each row of a table whose columns are the shares at each step."""
    steps = list(steps)
    positions = [log(step) if log_scale else step for step in steps]
    xs = [round(WIDTH * (p - positions[0]) / (positions[-1] - positions[0]), 1) for p in positions]
    lines = []
    for row, (name, *cells) in enumerate(table.rows):
        band = [*_points(xs, (c.low for c in cells)), *_points(xs, (c.high for c in cells))[::-1]]
        if points := _points(xs, (cell.value for cell in cells)):
            lines.append(Line(row, name.text, " ".join(points), " ".join(band)))
    return Curves(table, axis, [(x, f"{s:g}") for x, s in zip(xs, steps, strict=True)], lines)


def scale(cells: Sequence[Cell], *, share: bool) -> Callable[[float], float]:
    """From a value to a percentage along a bar that holds zero and all the cells."""
    numbers = [n for cell in cells for n in (cell.value, cell.low, cell.high) if isfinite(n)]
    least, most = (0, 1) if share else (min([0, *numbers]), max([0, *numbers]))
    return lambda value: round(100 * (value - least) / ((most - least) or 1), 1)


def _points(xs: Sequence[float], shares: Iterable[float]) -> list[str]:
    pairs = zip(xs, shares, strict=True)
    return [f"{x:g},{HEIGHT * (1 - share):.1f}" for x, share in pairs if isfinite(share)]
