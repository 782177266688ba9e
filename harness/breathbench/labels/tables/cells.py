"""The cells of delimited text and of spreadsheets."""

import csv
import datetime
import io
import re
from collections.abc import Iterator
from typing import TypeAlias

from breathbench.files.text import LARGEST_TEXT
from breathbench.labels.annotation import ParseError

# A line's number and its cells, stripped. Blank lines and empty cells at the end are left out.
Line: TypeAlias = tuple[int, list[str]]

# A comma may be a decimal mark and a space may be part of a name, so they are tried last.
DELIMITERS = "\t;|, "
_MOST_CELLS = 10_000_000
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def split_text(text: str, delimiter: str) -> Iterator[Line]:
    # Files that were joined end to end keep their byte-order marks.
    text = text.replace("\ufeff", "")
    # Audacity does not quote, so in tab-separated text a quote that never closes is just text.
    quoting = delimiter != "\t" or ('"' in text and not _has_stray_quote(text))
    reader = csv.reader(
        io.StringIO(text.replace("\t", " ") if delimiter == " " else text),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
    )
    number = 1
    try:
        for row in reader:
            if reader.line_num > number and _swallows_rows(row, delimiter):
                raise ParseError("a quotation mark is never closed. Close or remove it", number)
            if cells := _trimmed([*map(str.strip, row)]):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise ParseError(f"this is not a table ({error}). Check its quotes", number) from error


def split_words(text: str, most: int = -1) -> list[Line]:
    """Lines split at white space, `most` times at most, and without regard to quotes."""
    lines = (line.strip().split(None, most) for line in text.split("\n"))
    return [(number, words) for number, words in enumerate(lines, 1) if words]


def read_sheets(content: bytes) -> dict[str, list[Line]]:
    """The lines of each sheet that has any."""
    import zipfile

    from python_calamine import CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            packed = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(member.file_size for member in packed) > LARGEST_TEXT:
                raise MemoryError
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {}
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            # One stray cell far away makes a sheet mostly empty cells, each of which takes memory.
            if sheet.total_height * sheet.total_width > _MOST_CELLS:
                raise MemoryError
            grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = (_trimmed([*map(_as_text, row)]) for row in grid)
            sheets[name] = [(number, cells) for number, cells in enumerate(rows, 1) if cells]
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is no Exception.
        raise ParseError(
            "this workbook is damaged, protected by a password or too large. Save it as CSV"
        ) from error
    return {name: lines for name, lines in sheets.items() if lines}


def _has_stray_quote(text: str) -> bool:
    return any(line.count('"') % 2 for line in text.split("\n"))


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """A note may run over several lines, but those lines are not shaped like the table's rows."""
    return any(
        line.count(delimiter) >= max(len(row) - 1, 1) or re.search(rf"\d[{delimiter}] *\d", line)
        for cell in row
        for line in cell.split("\n")[1:]
    )


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _as_text(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        hours, rest = divmod(value, datetime.timedelta(hours=1))
        return f"{hours}:{str(rest).partition(':')[2]}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()
