"""Lining a table's header up with its rows, and noticing the columns that it fails to name."""

import re
from collections.abc import Sequence

from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.cells import Line
from breathbench.labels.classes import usual_class
from breathbench.labels.columns import Columns, words_of
from breathbench.labels.pairing import split_extension
from breathbench.labels.times import UNITS, to_seconds

_NAME = re.compile(r'[^\s;|,"#(\[]+(?: *[(\[]\w+[)\]])?')
_PERSON = re.compile(r"(participant|patient|subject|speaker|session|segment|visit)(id)?")


def names_in(cells: Sequence[str]) -> list[str]:
    """The names in a header that is a comment, or that is not separated as its rows are."""
    return _NAME.findall(" ".join(cells))


def aligned(header: list[str], body: list[Line], delimiter: str) -> tuple[list[str], list[Line]]:
    """A header with one name for each cell, and the rows without a row of units."""
    if delimiter == " ":
        header = names_in(header)
    if body and len(body[0][1]) <= len(header):
        units = [cell.strip("()[]").casefold() for cell in body[0][1]]
        if sum(unit in UNITS for unit in units) > 1 and not any(map(to_seconds, units)):
            named = [f"{n} {u}" if u in UNITS else n for n, u in zip(header, units, strict=False)]
            header, body = named + header[len(named) :], body[1:]
    # R's write.table gives its row numbers no name. With commas, this could be a decimal comma.
    numbers = {cells[0] for _, cells in body if len(cells) == len(header) + 1}
    if delimiter != "," and 0 < len(numbers) == len(body) and all(map(str.isdigit, numbers)):
        header = ["", *header]
    return header, body


def check_widths(header: list[str], body: list[Line], columns: Columns, delimiter: str) -> None:
    """Cells beside the table are remarks, unless they show that the row was split wrongly."""
    for number, cells in body:
        if len(cells) > len(header) and cells[len(header)]:
            shifted = columns.label is None or to_seconds(cells[columns.label]) is not None
            if shifted or delimiter in ", ":
                raise ParseError(
                    "this row has more cells than the header has names. Name every column, "
                    "and put quotes around a cell that holds a comma",
                    number,
                )


def with_other_columns(
    header: Line, body: list[Line], columns: Columns
) -> tuple[Columns, list[str]]:
    """The columns, and notes. Passing over one of recordings or labels would merge them all."""
    line, names = header
    if not body or None not in (columns.label, columns.recording):
        return columns, []
    notes = []
    for at in sorted(set(range(max(len(names), len(body[0][1])))) - set(columns[:5])):
        values = {cells[at] for _, cells in body if at < len(cells)} - {""}
        name = names[at] if at < len(names) else ""
        if columns.label is None and any(map(usual_class, values)):
            raise ParseError(
                f"no column is called label. If {quoted(name)} holds the labels, rename it; if "
                "not, add a column of labels",
                line,
            )
        if columns.recording is None and len(values) > 1:
            if all(split_extension(value)[1] for value in values):
                columns = columns._replace(recording=at)
            elif _PERSON.fullmatch("".join(words_of(name))):
                notes.append(
                    f"column {quoted(name)} varies, but the rows are read as one recording. If it "
                    "tells recordings apart, call it recording"
                )
    return columns, notes if columns.recording is None else []
