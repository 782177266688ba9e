"""A table, and its rows in seconds once it is known which column holds what."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from breathbench.core.problems import quoted
from breathbench.files.escaping import from_cell
from breathbench.labels.annotation import Annotation, ParseError, Row, placeholder
from breathbench.labels.classes import usual_class
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.columns import ANNOTATORS, Columns, Stated, joined, unit_in
from breathbench.labels.times import (
    UNITS,
    check_together,
    is_rate,
    is_time,
    parse_time,
    to_seconds,
    unit_seconds,
)

# Two times and a label inside what would otherwise pass for a recording without events.
WHOLE_ROW = re.compile(r"[\s;|,]\d[\d.,]{0,30}[\s;|,]\d{1,9}[.,]\d{1,30}[\s;|,][^\W\d]+$")
_NO_VALUE = frozenset({"", "na", "n/a", "nan", "null", "none", "-"})
# Seconds as Audacity and we write them.
_MICROSECONDS = re.compile(r"\d+[.,]\d{6}")
# Seconds. A file whose longest event is shorter than this has been read in too small a unit.
_SHORTEST_SOUND = 0.1
# Columns that tell recordings apart, and those that do so unless they merely number the rows.
_ID = "(id|name|no|number)?"
_SOURCE = re.compile(
    f"(participant|patient|subject|session|visit|video|youtube|media|audio|clip|take|rec){_ID}"
)
_ITEM = re.compile(f"(segment|seg|sample|item|utt)?{_ID}")


@dataclass
class Table:
    # The columns' names, if they have any, and the line that they are on.
    header: list[str]
    line: int | str
    body: Sequence[tuple[int | str, list[str]]]
    columns: Columns = field(default_factory=dict)
    # The tool that wrote it and its unit, where those are known.
    tool: str = ""
    unit: str | None = None
    notes: list[str] = field(default_factory=list)

    def name(self, column: int | None) -> str:
        return self.header[column] if column is not None and column < len(self.header) else ""

    def title(self, column: int) -> str:
        """A column as a message names it."""
        return quoted(self.name(column)) if self.name(column) else f"column {column + 1}"

    def column(self, *names: str) -> list[str]:
        """The values of the first of these columns that the table has."""
        header = list(map(joined, self.header))
        return next((self.values(header.index(name)) for name in names if name in header), [])

    def values(self, column: int | None) -> list[str]:
        """A value for each row, which is empty where there is no such cell."""
        if column is None:
            return [""] * len(self.body)
        return [cells[column] if column < len(cells) else "" for _, cells in self.body]


def read_rows(table: Table, time_unit: str | None = None) -> Annotation:
    """A time's unit is that of its cell, its column, its table or `time_unit`, in that order."""
    columns = {role: at for role, at in table.columns.items() if at is not None}
    last = "end" if "end" in table.columns else "duration"
    names = [table.name(columns.get(role)) for role in ("start", last)]
    units = _units(names, table.unit or time_unit, table.line)
    start_unit, end_unit = (unit_seconds(unit or "s") for unit in units)
    annotators = joined(table.name(columns.get("tier"))) in ANNOTATORS.split()
    cells = (table.values(columns.get(r)) for r in ("start", last, "label", "recording", "tier"))
    rows, recordings, times = [], dict[str, None](), {}
    for (place, _), first, second, label, name, tier in zip(table.body, *cells, strict=True):
        if "recording" in columns:
            if not (name := from_cell(name)):
                raise ParseError("this row names no recording. Fill that in on every row", place)
            recordings[name] = None
            if {first.lower(), second.lower(), label.lower()} <= _NO_VALUE:
                if WHOLE_ROW.search(name):
                    raise ParseError("this row's cells are not separated as the others' are", place)
                if annotators:
                    rows.append(placeholder(name, tier))
                continue
        start, end = parse_time(first, place, start_unit), parse_time(second, place, end_unit)
        times[first] = times[second] = place
        rows.append(Row(start, end if last == "end" else start + end, label, place, name, tier))
    by_option = not table.unit and not any(map(unit_in, names))
    if time_unit and by_option and _are_seconds(rows, times, time_unit):
        table.notes.append(f"is read in seconds, since its times cannot be {time_unit}")
        return read_rows(table)
    check_together(times, min(start_unit, end_unit), bool(re.search("(?i)(m|min):s", names[0])))
    bare = not any(":" in time or time[-1].isalpha() for time in times)
    unit = " and ".join(dict.fromkeys(unit or "s" for unit in units))
    layout = ", ".join(f"{role} {table.title(at)}" for role, at in columns.items())
    return Annotation(
        rows,
        list(recordings),
        list(dict.fromkeys(row.tier for row in rows)) if "tier" in columns else [],
        "annotators" if annotators else "",
        table.notes,
        f"{table.tool}: {layout}" if table.tool else layout,
        unit if bare else "the cells' own unit",
        unit_assumed=bare and not any(units) and not all(map(_MICROSECONDS.fullmatch, times)),
    )


def _units(names: list[str], default: str | None, line: int | str) -> list[str | None]:
    units = []
    for name in names:
        if (unit := unit_in(name)) and unit not in UNITS:
            if not (default and is_rate(default)):
                raise ParseError(
                    f"{quoted(name)} counts samples or frames. Add their rate, as in "
                    "--time-unit 16000Hz",
                    line,
                )
            unit = None
        units.append(unit or default)
    if None in units and any(unit and unit_seconds(unit) != 1 for unit in units):
        shown = " and ".join(map(quoted, names))
        raise ParseError(f"only one of {shown} has a unit. Give the other's with --time-unit", line)
    return units


def _are_seconds(rows: Sequence[Row], times: Collection[str], unit: str) -> bool:
    """`--time-unit` is often meant for only one of the two sides that are being compared."""
    if unit_seconds(unit) >= 1 or not any(re.fullmatch(r"\d*[.,]\d+", time) for time in times):
        return False
    if is_rate(unit) and any(re.fullmatch(r"\d*\.\d*[1-9]\d*", time) for time in times):
        return True
    return max(row.end - row.start for row in rows) < _SHORTEST_SOUND


def check_other_columns(table: Table, stated: Stated) -> None:
    """Passing over a column of labels or of recordings would merge them all.

    A column of audio files becomes the recording's.
    """
    columns, label = table.columns, table.columns.get("label")
    chosen = "label" in stated or "label" in joined(table.name(label)) or table.tool
    usual = any(map(usual_class, set(table.values(label))))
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
            table.notes.append(advice)
        elif _SOURCE.fullmatch(name) or repeats or _restarts_time(table, at):
            raise ParseError(advice, table.line)


def _restarts_time(table: Table, at: int) -> bool:
    """Whether a column of names cuts the rows into runs, each of which starts over in time."""
    names, starts = table.values(at), table.values(table.columns["start"])
    if any(not name or is_time(name) for name in names):
        return False
    # A table that is sorted by class starts over too, and may give each class a code.
    labels = table.values(table.columns.get("label"))
    if len(set(zip(names, labels, strict=True))) == len(set(labels)):
        return False
    rows = pairwise(zip(names, (to_seconds(start) or 0.0 for start in starts), strict=True))
    restarts = [later <= start for (name, start), (other, later) in rows if name != other]
    return len(restarts) == len(set(names)) - 1 and 2 * sum(restarts) > len(restarts)
