"""Tables as an Excel workbook."""

import io
import re
from collections.abc import Iterable
from math import isfinite

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from breathbench.files import escaping
from breathbench.reports.tables import Cell, Table


def as_workbook(tables: Iterable[Table]) -> bytes:
    """A sheet for each table. Figures are numbers, and an interval has two columns of its own."""
    book, bold = Workbook(), Font(bold=True)
    book.remove(book.worksheets[0])
    for number, table in enumerate(tables, 1):
        dataset = re.sub(r"[^\w ,.-]", "", f"{table.caveats.dataset} " if table.caveats else "")
        title = re.sub(r"[^A-Za-z0-9 ]", "", table.title)
        sheet = book.create_sheet(f"{number} {dataset}{title}"[:31])
        columns = _columns(table)
        rows = [[table.heading], *zip(*columns, strict=True), [], *([n] for n in table.footnotes)]
        for i, row in enumerate(rows, 1):
            for j, value in enumerate(row, 1):
                cell = sheet.cell(i, j, escaping.plain(value) if isinstance(value, str) else value)
                if isinstance(value, str):
                    cell.data_type = "s"  # never a formula
                elif isinstance(value, float):
                    cell.number_format = "0.000"
                if i <= 2:
                    cell.font = bold
        for j, column in enumerate(columns, 1):
            longest = max(len(value) for value in column if isinstance(value, str))
            sheet.column_dimensions[get_column_letter(j)].width = min(max(longest + 2, 9), 50)
        sheet.freeze_panes = "A3"
    book.save(file := io.BytesIO())
    return file.getvalue()


def _columns(table: Table) -> list[list[str | float | None]]:
    columns: list[list[str | float | None]] = []
    for i, header in enumerate(table.headers):
        cells: list[Cell] = [row[i] for row in table.rows]
        columns.append([header, *map(_content, cells)])
        for end in ("low", "high") if any(cell.interval for cell in cells) else ():
            columns.append([f"{header} {end}", *(c.interval and getattr(c, end) for c in cells)])
    return [[None if value == "" else value for value in column] for column in columns]


def _content(cell: Cell) -> str | float:
    """A figure with a mark stays text, so that the mark is not lost."""
    if isfinite(cell.value) and not cell.text.endswith((")", "\N{DAGGER}")):
        return cell.value
    return "" if cell.text == "-" else cell.text
