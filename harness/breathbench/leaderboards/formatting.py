"""Boards as text, in each format."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import pandas as pd

from breathbench.core.errors import InputError, unknown
from breathbench.files import escaping
from breathbench.files.guard import SIGNATURE, signed
from breathbench.leaderboards import captions
from breathbench.leaderboards.model import Board
from breathbench.leaderboards.tables import BoardTables
from breathbench.reports.tables import Cell, Table
from breathbench.results.records import format_records

FORMATS = ("table", "markdown", "latex", "csv", "json", "html")


def format_leaderboard(boards: Board | Sequence[Board], format: str = "table") -> str:
    """Boards as `table`, `markdown`, `latex`, `csv`, `json`, or one self-contained `html` page."""
    boards = [boards] if isinstance(boards, Board) else boards
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not boards:
        raise InputError("There are no boards to format.")
    if format in ("csv", "json"):
        return format_records(pd.concat(_records(boards), ignore_index=True), format)
    if format == "html":
        from breathbench.leaderboards.page import page

        return signed(page(boards))
    return signed("\n\n".join(_blocks(boards, format)) + "\n")


def _records(boards: Sequence[Board]) -> Iterator[pd.DataFrame]:
    """Long tables, in which each row can stand alone."""
    for number, whole in enumerate(boards, 1):
        for board in (whole, *whole.groups):
            rows = board.figures.merge(board.segmenters, how="left", on="segmenter")
            yield board.caveats.added_to(rows).assign(
                **{key: None for key, text in vars(board.caveats).items() if text == ""},
                **{"by": board.by, "group": board.group or None} if board.by else {},
                board=number,
                fingerprint=board.fingerprint,
                ranked_by=f"{board.label} {board.metric}",
                recordings=board.recordings,
                speakers=board.speakers,
                resampled=captions.resampled(board),
                seed=board.seed,
            )


def _blocks(boards: Sequence[Board], format: str) -> Iterator[str]:
    yield {
        "table": f"{SIGNATURE} leaderboard.",
        "markdown": f"# Leaderboard\n\n{SIGNATURE} from result folders. Do not edit it by hand.",
        "latex": f"% {SIGNATURE} leaderboard.",
    }[format]
    for board in boards:
        facts = [f"{name}: {text}" for name, text in captions.facts(board).items()]
        yield _prose(board.caveats.data, facts, format)
        of = BoardTables(board)
        tables = [of.ranking(), *(BoardTables(group).ranking() for group in board.groups)]
        tables += [of.segmenters(), of.overlap(), of.tolerance(), *of.breath_time()]
        yield from (_table(table, format) for table in tables)
    yield _prose("How to read the tables", captions.method(boards[0].seed), format)


def _prose(heading: str, items: Sequence[str], format: str) -> str:
    if format == "markdown":
        bullets = [f"- {escaping.markdown(item)}" for item in items]
        return "\n".join([f"## {escaping.markdown(heading)}", "", *bullets])
    heading, *items = map(escaping.plain, [heading, *items])
    if format == "latex":  # comments, so that the file can be input into a paper as it is
        return "\n".join(f"% {line}" for line in [heading, *items])
    lines = [textwrap.fill(item, 100, subsequent_indent="  ") for item in items]
    return "\n".join([heading, "=" * len(heading), *lines])


def _table(table: Table, format: str) -> str:
    if format != "markdown":
        table = replace(table, rows=list(_narrowed(table, format)))
    text = table.render(format)
    if format == "latex":
        return text.replace(r"\centering", r"\centering\scriptsize\setlength{\tabcolsep}{3pt}", 1)
    return text


def _narrowed(table: Table, format: str) -> Iterator[Sequence[str]]:
    """Each row on as many lines as keep the table within a terminal or a page."""
    words, figure = (34, 24) if format == "table" else (24, 16)
    if max(sum(bool(cell.interval) for cell in row) for row in table.rows) > 6:  # a curve
        figure = 7
    for row in table.rows:
        widths = [words if i < table.text_columns else figure for i in range(len(row))]
        yield from zip_longest(*map(_lines, row, widths), fillvalue="")


def _lines(cell: Cell, width: int) -> list[str]:
    parts = [str(cell)] if len(str(cell)) <= width else [cell.text, cell.interval]
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return [line for part in parts for line in wrapper.wrap(part)]
