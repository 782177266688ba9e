"""A table for people, in the terminal, Markdown or LaTeX."""

import shutil
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

import pandas as pd

from breathbench.core.errors import unknown
from breathbench.files import escaping
from breathbench.reports.layout import GAP, Block, fitted, wrapped
from breathbench.results.caveats import Caveats
from breathbench.results.records import format_records
from breathbench.scoring.metrics import EVENT_COUNTS

TEXT_FORMATS = ("table", "markdown", "latex")
EVENT_HEADERS = ("ref. events", "pred. events", "pairs")


@dataclass(frozen=True)
class Cell:
    """Text and, for sorting and charts, any number behind it with its interval."""

    text: str
    value: float = nan
    low: float = nan
    high: float = nan
    # Bold, or in plain text starred.
    strong: bool = False

    @property
    def interval(self) -> str:
        return "" if isnan(self.low) else f"({format_number(self.low)}, {format_number(self.high)})"

    def __str__(self) -> str:
        return f"{'*' if self.strong else ''}{self.text} {self.interval}".rstrip()


@dataclass(frozen=True)
class Table:
    """`caveats` add to the title and the notes.

    The first `text_columns` say what a row is about, and are repeated if the table is split. They
    align left. So do the columns named in `prose`, which are not repeated.
    """

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]
    notes: Sequence[str] = ()
    text_columns: int = 1
    caveats: Caveats | None = None
    prose: Collection[str] = ()

    @property
    def heading(self) -> str:
        return self.caveats.heading(self.title) if self.caveats else self.title

    @property
    def footnotes(self) -> list[str]:
        return [*self.notes, *(self.caveats.notes if self.caveats else ())]

    def is_text(self, column: int) -> bool:
        return column < self.text_columns or self.headers[column] in self.prose

    def render(self, format: str, width: int | None = None) -> str:
        """As `table`, `markdown` or `latex`, with all text escaped.

        A `table` fits the terminal. Given a `width` in characters, `latex` is set small to fit it.
        """
        if format == "markdown":
            return self._markdown()
        small = r"\scriptsize\setlength{\tabcolsep}{3pt}" if width else ""
        width = width or (terminal_width() if format == "table" else sys.maxsize)
        rows = [[escaping.plain(str(cell)) for cell in row] for row in [self.headers, *self.rows]]
        keys = [i for i in range(self.text_columns) if self.headers[i] not in self.prose]
        blocks = fitted(rows, keys, width)
        if format == "latex":
            caption = escaping.latex(" ".join([f"{self.heading}.", *self.footnotes]))
            body = "\n\n\\medskip\n".join(map(self._tabular, blocks))
            lines = [rf"\centering{small}", rf"\caption{{{caption}}}", body]
            return "\n".join([r"\begin{table}", *lines, r"\end{table}"])
        title, *notes = (wrapped(escaping.plain(t), width) for t in [self.heading, *self.footnotes])
        return "\n".join([title, "\n\n".join(map(self._plain, blocks)), *notes])

    def _aligned(self, row: Sequence[str], columns: list[int], widths: list[int]) -> list[str]:
        cells = zip(row, columns, widths, strict=True)
        return [text.ljust(n) if self.is_text(i) else text.rjust(n) for text, i, n in cells]

    def _plain(self, block: Block) -> str:
        widths = block.widths
        rows = [*block.head, ["-" * n for n in widths], *block.body]
        return "\n".join(GAP.join(self._aligned(r, block.columns, widths)).rstrip() for r in rows)

    def _tabular(self, block: Block) -> str:
        head, body = (
            [" & ".join(map(escaping.latex, row)) + r" \\" for row in rows] for rows in block[1:]
        )
        sides = "".join("l" if self.is_text(i) else "r" for i in block.columns)
        lines = [r"\hline", *head, r"\hline", *body, r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{sides}}}", *lines, r"\end{tabular}"])

    def _markdown(self) -> str:
        head, *body = ([_markdown_cell(cell) for cell in row] for row in [self.headers, *self.rows])
        columns = list(range(len(head)))
        # Padded so that it can be read as it is, but not to the length of a sentence.
        widths = [min(max(3, *(len(row[i]) for row in [head, *body])), 24) for i in columns]
        rule = [f"{':':-{'<' if self.is_text(i) else '>'}{n}}" for i, n in enumerate(widths)]
        rows = (f"| {' | '.join(self._aligned(r, columns, widths))} |" for r in [head, rule, *body])
        title, *notes = map(escaping.markdown, [self.heading, *self.footnotes])
        return "\n\n".join([f"### {title}", "\n".join(rows), *notes])


def format_tables(tables: Iterable[Table], records: pd.DataFrame, format: str) -> str:
    """The tables in a format for people, or else the records as `csv` or `json`."""
    if format in ("csv", "json"):
        return format_records(records, format)
    if format not in TEXT_FORMATS:
        raise unknown("format", format, [*TEXT_FORMATS, "csv", "json"])
    return "\n\n".join(table.render(format) for table in tables) + "\n"


def terminal_width() -> int:
    """`COLUMNS`, or else the terminal's. Redirected output gets 100."""
    return shutil.get_terminal_size((100, 24)).columns


def score_cell(record: Mapping[Any, Any] | None, *, interval: bool = True) -> Cell:
    """A record's value, with its deviation or its interval if it has one."""
    if record is None or pd.isna(value := record["value"]):
        return Cell("-")
    spread = f" ± {format_number(record['std'])}" if "std" in record else ""
    ends = [record["low"], record["high"]] if interval and "low" in record else []
    return Cell(format_number(value) + spread, value, *ends)


def event_cells(record: Mapping[Any, Any]) -> list[Cell]:
    numbers = [record.get(name, nan) for name in EVENT_COUNTS]
    return [Cell("-" if isnan(number) else f"{number:.0f}", number) for number in numbers]


def format_number(value: float) -> str:
    return "-" if isnan(value) else f"{value:z.3f}"


def _markdown_cell(cell: object) -> str:
    text = escaping.markdown(str(cell))
    return f"**{text[2:]}**" if isinstance(cell, Cell) and cell.strong else text
