"""From a table's cells to rows in seconds, once it is known which column holds what."""

import re
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from breathbench.core.problems import quoted
from breathbench.files.escaping import from_cell
from breathbench.labels.annotation import Annotation, ParseError, Row, placeholder
from breathbench.labels.tables.columns import ANNOTATORS, Columns, joined, unit_in
from breathbench.labels.times import UNITS, check_together, is_rate, parse_time, unit_seconds

# Two times and a label inside what would otherwise pass for a recording without events.
WHOLE_ROW = re.compile(r"[\s;|,]\d[\d.,]{0,30}[\s;|,]\d{1,9}[.,]\d{1,30}[\s;|,][^\W\d]+$")
_NO_VALUE = frozenset({"", "na", "n/a", "nan", "null", "none", "-"})
# Seconds as Audacity and we write them.
_MICROSECONDS = re.compile(r"\d+[.,]\d{6}")
# Seconds. A file whose longest event is shorter than this has been read in too small a unit.
_SHORTEST_SOUND = 0.1


class Table(NamedTuple):
    # The columns' names, if they have any, and the line that they are on.
    header: list[str]
    line: int | str
    body: Sequence[tuple[int | str, list[str]]]
    # The tool that wrote it and its unit, where those are known.
    tool: str = ""
    unit: str | None = None

    def name(self, column: int | None) -> str:
        return self.header[column] if column is not None and column < len(self.header) else ""

    def title(self, column: int) -> str:
        """A column as a message names it."""
        return quoted(self.name(column)) if self.name(column) else f"column {column + 1}"

    def column(self, *names: str) -> list[str]:
        """The values of the first of these columns that the table has."""
        header = list(map(joined, self.header))
        return next((self.values(header.index(name)) for name in names if name in header), [])

    def values(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for _, cells in self.body]


def read_rows(table: Table, columns: Columns, time_unit: str | None = None) -> Annotation:
    """A time's unit is that of its cell, its column, its table or `time_unit`, in that order."""
    last = "end" if "end" in columns else "duration"
    names = [table.name(columns[role]) for role in ("start", last)]
    units = _units(names, table.unit or time_unit, table.line)
    start_unit, end_unit = (unit_seconds(unit or "s") for unit in units)
    picked = [columns.get(role) for role in ("start", last, "label", "recording", "tier")]
    # An absent column reads as the last cell, which is padding.
    pick = itemgetter(*(-1 if at is None else at for at in picked))
    padding = [""] * (2 + max(at or 0 for at in picked))
    annotators = joined(table.name(columns.get("tier"))) in ANNOTATORS.split()
    rows, recordings, times = [], dict[str, None](), {}
    for place, cells in table.body:
        first, second, label, name, tier = pick(cells + padding)
        if columns.get("recording") is not None:
            if not (name := from_cell(name)):
                raise ParseError("this row names no recording. Fill that in on every row", place)
            recordings[name] = None
            if {first.lower(), second.lower(), label.lower()} <= _NO_VALUE:
                if WHOLE_ROW.search(name):
                    raise ParseError("this row's cells are not separated as the others' are", place)
                rows += [placeholder(name, tier)] if annotators else []
                continue
        start, end = parse_time(first, place, start_unit), parse_time(second, place, end_unit)
        times[first] = times[second] = place
        rows.append(Row(start, end if last == "end" else start + end, label, place, name, tier))
    by_option = time_unit and not table.unit and not any(map(unit_in, names))
    if by_option and _are_seconds(rows, list(times), time_unit or ""):
        found = read_rows(table, columns)
        return found._replace(notes=[f"is read in seconds, since its times cannot be {time_unit}"])
    check_together(times, min(start_unit, end_unit), bool(re.search("(?i)(m|min):s", names[0])))
    bare = not any(":" in time or time[-1].isalpha() for time in times)
    shown = (f"{role} {table.title(at)}" for role, at in columns.items() if at is not None)
    return Annotation(
        rows,
        list(recordings),
        [] if columns.get("tier") is None else list(dict.fromkeys(row.tier for row in rows)),
        "annotators" if annotators else "",
        layout=(f"{table.tool}: " if table.tool else "") + ", ".join(shown),
        unit=" and ".join(dict.fromkeys(u or "s" for u in units))
        if bare
        else "the cells' own unit",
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


def _are_seconds(rows: Sequence[Row], times: Sequence[str], unit: str) -> bool:
    """`--time-unit` is often meant for only one of the two sides that are being compared."""
    if unit_seconds(unit) >= 1 or not any(re.fullmatch(r"\d*[.,]\d+", time) for time in times):
        return False
    if is_rate(unit) and any(re.fullmatch(r"\d*\.\d*[1-9]\d*", time) for time in times):
        return True
    return max(row.end - row.start for row in rows) < _SHORTEST_SOUND
