"""A chart as plain shapes, which become SVG without matplotlib, or PDF with it.

Lengths are CSS pixels from the top left. An SVG carries all its own styles, so that it can be
copied out of a page.
"""

import html
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, NamedTuple

from breathbench.files.guard import SIGNATURE, signed
from breathbench.reports.figures import METADATA, Picture, drawing, printable

WIDTH = 440
INK = "#1b2028"
_POINTS = 0.75  # to a pixel

Points = Sequence[tuple[float, float]]


class Line(NamedTuple):
    points: Points
    colour: str
    width: float = 1
    # Lengths drawn and skipped.
    dashes: tuple[float, ...] = ()
    # The name under which a page picks it out, with the other shapes of that name.
    series: str = ""


class Area(NamedTuple):
    points: Points
    colour: str
    # One of a series is hidden until the series is picked.
    series: str = ""


class Text(NamedTuple):
    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    size: float = 11
    colour: str = INK
    bold: bool = False
    upright: bool = False
    series: str = ""


@dataclass
class Chart:
    # What `--chart` calls it.
    name: str
    title: str
    shapes: list[Line | Area | Text] = field(default_factory=list)
    height: float = 0

    def svg(self, x: float = 0, y: float = 0) -> str:
        groups = (
            f'<g data-series="{_xml(series)}">{"".join(map(_element, own))}</g>'
            if series
            else "".join(map(_element, own))
            for series, own in groupby(self.shapes, lambda shape: shape.series)
        )
        return (
            f'<svg {_frame(WIDTH, self.height)} x="{x:g}" y="{y:g}" role="group" '
            f'aria-label="{_xml(self.title)}" font-family="Arial, Helvetica, sans-serif">'
            f'<rect width="{WIDTH}" height="{self.height:g}" fill="#fff"/>{"".join(groups)}</svg>'
        )


def as_svg(rows: Sequence[Sequence[Chart]]) -> Picture:
    """All the charts on one sheet."""
    parts, y = [], 0.0
    for row in rows:
        parts += [chart.svg(WIDTH * i, y) for i, chart in enumerate(row)]
        y += max(chart.height for chart in row)
    frame = _frame(WIDTH * max(map(len, rows)), y)
    return Picture(signed(f"<svg {frame}><!-- {SIGNATURE} -->{''.join(parts)}</svg>\n").encode())


def as_pdf(charts: Iterable[Chart]) -> Picture:
    """A page for each chart."""
    from matplotlib.backends.backend_pdf import PdfPages  # slow to import
    from matplotlib.figure import Figure

    file, sides = io.BytesIO(), {"start": "left", "middle": "center", "end": "right"}
    with drawing(), PdfPages(file, metadata=METADATA["pdf"]) as pages:
        for chart in charts:
            figure = Figure(figsize=(WIDTH / 96, chart.height / 96))
            axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(chart.height, 0))
            axes.set_axis_off()
            for s in chart.shapes:
                if isinstance(s, Line):
                    dashes = (0, [n / s.width for n in s.dashes]) if s.dashes else "-"
                    style: dict[str, Any] = {"c": s.colour, "lw": s.width * _POINTS, "ls": dashes}
                    axes.plot(*zip(*s.points, strict=True), solid_capstyle="round", **style)
                elif isinstance(s, Text):
                    # Its font is a tenth wider than a browser's.
                    style = {"c": s.colour, "size": s.size * _POINTS * 0.9, "ha": sides[s.anchor]}
                    style |= {"weight": 700 if s.bold else 400, "rotation": 90 * s.upright}
                    axes.text(s.x, s.y, printable(s.text), rotation_mode="anchor", **style)
                elif not s.series:
                    axes.fill(*zip(*s.points, strict=True), color=s.colour, lw=0)
            pages.savefig(figure)
    return Picture(file.getvalue())


def _frame(width: float, height: float) -> str:
    size = f'width="{width:g}" height="{height:g}" viewBox="0 0 {width:g} {height:g}"'
    return f'xmlns="http://www.w3.org/2000/svg" {size}'


def _element(s: Line | Area | Text) -> str:
    if isinstance(s, Text):
        style = ' font-weight="bold"' * s.bold
        style += f' transform="rotate(-90 {s.x:g} {s.y:g})"' * s.upright
        return (
            f'<text x="{s.x:.1f}" y="{s.y:.1f}" text-anchor="{s.anchor}" font-size="{s.size:g}" '
            f'fill="{s.colour}"{style}>{_xml(s.text)}</text>'
        )
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in s.points)
    if isinstance(s, Area):
        return f'<polygon points="{points}" fill="{s.colour}" opacity="{int(not s.series)}"/>'
    dashes = " ".join(map(str, s.dashes))
    ends = f'stroke-dasharray="{dashes}"' if dashes else 'stroke-linecap="round"'
    return (
        f'<polyline points="{points}" fill="none" stroke="{s.colour}" '
        f'stroke-width="{s.width:g}" stroke-linejoin="round" {ends}/>'
    )


def _xml(text: str) -> str:
    return html.escape(printable(text))
