"""Charts as SVG, without matplotlib, which would take longer than all the rest of a page.

Lengths are CSS pixels from the top left. A chart carries all its own styles, so that it can be
copied out of a page.
"""

import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Comment, Element, tostring

from breathbench.files.guard import SIGNATURE, signed
from breathbench.reports.plotting import METADATA, Picture, drawing, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, INK = 440, "#1b2028"
_STYLE = {"font-family": "Arial, Helvetica, sans-serif", "font-size": "11", "fill": INK}
_STYLE |= {"stroke-width": "1", "stroke-linecap": "round", "stroke-linejoin": "round"}
_POINTS = 0.75  # to a pixel
_SIDES = {"start": "left", "middle": "center", "end": "right"}

Points = list[tuple[float, float]]


def element(tag: str, *children: Element, **attributes: object) -> Element:
    """An underscore in an attribute's name stands for a hyphen."""
    made = Element(tag, {k.replace("_", "-"): printable(str(v)) for k, v in attributes.items()})
    made.extend(children)
    return made


def text(x: float, y: float, words: str, anchor: str = "start", **style: object) -> Element:
    made = element("text", x=f"{x:.1f}", y=f"{y:.1f}", text_anchor=anchor, **style)
    made.text = printable(words)
    return made


def line(points: Points, colour: str, **style: object) -> Element:
    return element("polyline", points=_listed(points), fill="none", stroke=colour, **style)


def area(points: Points, colour: str, **style: object) -> Element:
    return element("polygon", points=_listed(points), fill=colour, **style)


def image(width: float, height: float, *children: Element, **attributes: object) -> Element:
    size = {"width": f"{width:g}", "height": f"{height:g}", "viewBox": f"0 0 {width:g} {height:g}"}
    paper = element("rect", width="100%", height="100%", fill="#fff")
    attributes |= size | _STYLE
    return element("svg", paper, *children, xmlns="http://www.w3.org/2000/svg", **attributes)


def as_svg(rows: Sequence[Sequence[Element]]) -> Picture:
    """All the charts on one sheet."""
    placed, y = [], 0.0
    for row in rows:
        for i, chart in enumerate(row):
            placed.append(element("g", chart, transform=f"translate({WIDTH * i} {y:g})"))
        y += max(float(chart.attrib["height"]) for chart in row)
    sheet = image(WIDTH * max(map(len, rows)), y, *placed)
    sheet.insert(0, Comment(f" {SIGNATURE} "))
    return Picture(signed(tostring(sheet, "unicode") + "\n").encode())


def as_pdf(charts: Iterable[Element]) -> Picture:
    """A page for each chart."""
    from matplotlib.backends.backend_pdf import PdfPages  # slow to import
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with drawing(), PdfPages(file, metadata=METADATA["pdf"]) as pages:
        for chart in charts:
            height = float(chart.attrib["height"])
            figure = Figure(figsize=(WIDTH / 96, height / 96))
            axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
            axes.set_axis_off()
            for each in chart.iter():
                _draw(axes, each, _STYLE | each.attrib)
            pages.savefig(figure)
    return Picture(file.getvalue())


def _draw(axes: "Axes", shape: Element, own: dict[str, str]) -> None:
    """Only what the charts use: lines, areas, and text that is level or turned by a right angle."""
    points = [map(float, point.split(",")) for point in own.get("points", "").split()]
    if shape.tag == "polyline":
        width, dashes = float(own["stroke-width"]), own.get("stroke-dasharray", "").split()
        style: dict[str, Any] = {"c": own["stroke"], "lw": width * _POINTS}
        style["dashes"] = [float(length) / width for length in dashes]
        axes.plot(*zip(*points, strict=True), solid_capstyle="round", **style)
    elif shape.tag == "polygon" and "opacity" not in own:
        axes.fill(*zip(*points, strict=True), color=own["fill"], lw=0)
    elif shape.text:
        size = float(own["font-size"]) * _POINTS * 0.9  # its font is a tenth wider than a browser's
        style = {"c": own["fill"], "size": size, "weight": own.get("font-weight", "normal")}
        style |= {"ha": _SIDES[own["text-anchor"]], "rotation": 90 if "transform" in own else 0}
        axes.text(float(own["x"]), float(own["y"]), shape.text, rotation_mode="anchor", **style)


def _listed(points: Points) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
