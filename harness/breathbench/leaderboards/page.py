"""Boards as one HTML page that needs no other file and makes no request."""

import base64
import hashlib
import html
import re
from collections.abc import Sequence
from importlib import resources
from math import isfinite
from xml.etree.ElementTree import tostring

import msgspec
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from breathbench.core.names import untuned
from breathbench.files import escaping
from breathbench.files.guard import SIGNATURE
from breathbench.leaderboards import captions, charts, tables
from breathbench.leaderboards.board import ALL_SPEECH, Board
from breathbench.reports.tables import Cell, Table
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import METRICS


def page(boards: Sequence[Board], compare: tuple[str, str] | None = None) -> str:
    every, colours = captions.titled(boards), charts.colours_of(boards)
    boards = list(every.values())
    dots = {n + b.marks(n): colours[untuned(n)] for b in boards for n in [*b.names, ALL_SPEECH]}
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: escaping.plain(value) if type(value) is str else value,
    )
    templates.filters.update(base64=_base64, svg=lambda svg: Markup(tostring(svg, "unicode")))
    files = resources.files(__package__) / "templates"
    script = (files / "page.js").read_text("utf-8")
    return templates.get_template("page.html").render(
        boards=every,
        tables=tables,
        segmenters=captions.segmenters(boards),
        terms=captions.terms(boards, METRICS.values()),
        captions=captions,
        charts=lambda board: charts.charts_of(board, colours),
        grid=lambda table: _grid(table, colours | dots),
        comparisons=_comparisons,
        pair=lambda names: _first_pair(names, compare),
        signature=SIGNATURE,
        style=(files / "page.css").read_text("utf-8"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _first_pair(names: list[str], wanted: tuple[str, str] | None) -> tuple[str, str]:
    """By default the leader, and the next that is not just the same one tuned."""
    if wanted and set(wanted) <= set(names):
        return wanted
    return names[0], next((n for n in names if untuned(n) != untuned(names[0])), names[1])


def _grid(table: Table, colours: dict[str, str]) -> Markup:
    """A table's head and body. A template would take several times as long over the cells."""
    key, rows = table.text_columns - 1, []
    text = [' class="text"' if table.is_text(i) else "" for i in range(len(table.headers))]
    text[key] = ' class="text name"'
    head = "".join(
        f'<th scope="col"{text[i]}>{_name(header, colours)}</th>'
        for i, header in enumerate(table.headers)
    )
    for row in table.rows:
        cells = [_cell(cell, kind) for cell, kind in zip(row, text, strict=True)]
        cells[key] = f'<th scope="row"{text[key]}>{_name(row[key].text, colours)}</th>'
        marks = ' class="baseline"' if row[key].text == ALL_SPEECH else ""
        if table.headers[0] == "class" and key > 0:
            marks += f' data-class="{_html(row[0].text)}"'
        rows.append(f"<tr{marks}>{''.join(cells)}</tr>\n")
    return Markup(f"<thead><tr>{head}</tr></thead>\n<tbody>\n{''.join(rows)}</tbody>")


def _cell(cell: Cell, kind: str) -> str:
    text = f"<b>{_html(cell.text)}</b>" if cell.strong else _html(cell.text)
    if isfinite(cell.value):
        kind += f' data-value="{cell.value:.6g}"'
    if isfinite(cell.low):
        kind += f' data-low="{cell.low:.6g}" data-high="{cell.high:.6g}"'
        text += f" <small>{cell.interval}</small>"
    return f"<td{kind}>{text}</td>"


def _name(text: str, colours: dict[str, str]) -> str:
    """With a segmenter's colour. A line may break between settings, and so not within a number."""
    dot = f'<i style="background:{colours[text]}"></i>' if text in colours else ""
    return dot + "<wbr>".join(map(_html, re.split("(?<=[:,=])", text)))


def _comparisons(board: Board) -> str:
    """What the script needs to fill the table of differences for any two segmenters.

    `pairs[a][b]`, for b < a, has each row's difference, its interval, and 1 or -1 if a or b is the
    better. It decides nothing itself.
    """
    names, size = board.names, len(board.names)
    keys = [(label, metric) for label in board.labels for metric in METRICS.values()]
    values = np.array([[board.cell(n, label, m.name).value for label, m in keys] for n in names])
    merit = np.stack([m.merit(values[:, i]) for i, (_, m) in enumerate(keys)], axis=-1)
    table = board.differences[["value", "low", "high", "p_value"]]
    pairs = table.to_numpy(copy=True).reshape(size, size, len(keys), 4)
    pairs[..., 3] = np.sign(merit[:, None] - merit) * (pairs[..., 3] <= ALPHA)
    below = [pairs[a, :a].round(6).tolist() for a in range(size)]
    # Unlike the standard library, it writes NaN as null. The text holds nothing to escape.
    return msgspec.json.encode({"values": values.round(6).tolist(), "pairs": below}).decode()


def _html(text: str) -> str:
    return html.escape(escaping.plain(text))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
