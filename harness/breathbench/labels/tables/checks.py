"""Refusing a table whose columns may not be what they were taken for."""

import re
from itertools import pairwise

from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.classes import usual_class
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.columns import STATE_COLUMNS, Columns, joined
from breathbench.labels.tables.rows import Table
from breathbench.labels.times import is_time, to_seconds

# Columns that tell recordings apart, and those that do so unless they merely number the rows.
_ID = "(id|name|no|number)?"
_SOURCE = re.compile(
    f"(participant|patient|subject|session|visit|video|youtube|media|audio|clip|take|rec){_ID}"
)
_ITEM = re.compile(f"(segment|seg|sample|item|utt)?{_ID}")


def check_widths(table: Table, delimiter: str) -> None:
    """Cells beside the table are remarks, unless they show that the row was split wrongly."""
    width = len(table.header)
    for number, cells in table.body:
        beside = len(cells) > width and cells[width]
        if beside and (delimiter in ", " or all(map(is_time, cells[:width][-3:]))):
            raise ParseError(
                "this row has more cells than the header has names. Name every column, "
                "and put quotes around a cell that holds a comma",
                number,
            )


def check_times(table: Table, end: int) -> None:
    """Without a header, the start and end could be a row number, a channel or xlabel's colour."""
    starts, ends, labels, others = (table.values(at) for at in range(end - 1, end + 3))
    third = is_time(labels[0]) and (any(others) or not all(map(str.isdigit, filter(None, labels))))
    colour = len(ends) > 1 == len(set(ends)) and ends[0].isdigit() and not starts[0].isdigit()
    counting = len(starts) > 2 - is_time(labels[0]) and all(
        now.isdecimal()
        and following == str(int(now[:9]) + 1)
        and (to_seconds(until) or 0) > int(following)
        for (now, following), until in zip(pairwise(starts), ends, strict=False)
    )
    if third or counting or colour:
        raise ParseError(f"it is unclear which numbers are the times. {STATE_COLUMNS}", table.line)


def check_other_columns(table: Table, columns: Columns, stated: str | None) -> list[str]:
    """Passing over a column of labels or of recordings would merge them all.

    A column of audio files is added to `columns` as the recording's. Returns notes.
    """
    label, notes = columns.get("label"), []
    chosen = "label=" in (stated or "") or "label" in joined(table.name(label)) or table.tool
    usual = label is not None and any(map(usual_class, set(table.values(label))))
    width = max(len(table.header), len(table.body[0][1])) if table.body else 0
    others = {at: set(table.values(at)) - {""} for at in range(width) if at not in columns.values()}
    for at, values in others.items():
        if not (chosen or usual) and any(map(usual_class, values)):
            raise ParseError(
                f"no column is called label. If {table.title(at)} holds the labels, add --columns "
                f"label={at + 1}; if not, name the one that does",
                table.line,
            )
        if len(values) > 1 and all(split_extension(value)[1] for value in values):
            columns.setdefault("recording", at)
    for at, values in others.items():
        if "recording" in columns or len(values) < 2 or not (name := joined(table.name(at))):
            continue
        advice = (
            f"column {quoted(table.name(at))} varies. If it tells recordings apart, add --columns "
            f"recording={at + 1}; if this is one recording, --columns recording=-"
        )
        repeats = _ITEM.fullmatch(name) and len(values) < len(table.body)
        # Several people speak in one recording, too.
        if name.startswith(("speaker", "channel")):
            notes.append(advice)
        elif _SOURCE.fullmatch(name) or repeats or _restarts_time(table, columns, at):
            raise ParseError(advice, table.line)
    return notes


def _restarts_time(table: Table, columns: Columns, at: int) -> bool:
    """Whether a column of names cuts the rows into runs, each of which starts over in time."""
    names, starts = table.values(at), table.values(columns["start"] or 0)
    if any(not name or is_time(name) for name in names):
        return False
    if (label := columns.get("label")) is not None:
        # A table that is sorted by class starts over too, and may give each class a code.
        labels = table.values(label)
        if len(set(zip(names, labels, strict=True))) == len(set(labels)):
            return False
    rows = pairwise(zip(names, (to_seconds(start) or 0.0 for start in starts), strict=True))
    restarts = [later <= start for (name, start), (other, later) in rows if name != other]
    return len(restarts) == len(set(names)) - 1 and 2 * sum(restarts) > len(restarts)
