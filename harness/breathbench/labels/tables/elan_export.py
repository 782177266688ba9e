"""ELAN's tab-delimited export. Each time comes in every form that the user ticked."""

import re
from math import isclose

from breathbench.labels.classes import usual_class
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.cells import Line
from breathbench.labels.tables.columns import Columns
from breathbench.labels.tables.rows import Table
from breathbench.labels.times import to_seconds

# The forms, in ELAN's order: hh:mm:ss.ms, ss.msec, msec and hh:mm:ss:frames.
_CLOCK, _SECONDS, _MSEC, _FRAMES = range(4)
_FORMS = re.compile(r"((?:\d+:)?\d+:\d\d\.\d+)|(\d+\.\d+)|(\d+)|([\d:;]{11})")
_TIME_COLUMN = re.compile(r"(Begin Time|End Time|Duration) - (.*)")
_RATES = {"PAL": "25fps", "PAL-50fps": "50fps", "NTSC": "29.97fps"}


def with_header(table: Table) -> tuple[Table, str]:
    """A column for each tier becomes a row for each annotation."""
    times = {at: m for at, name in enumerate(table.header) if (m := _TIME_COLUMN.fullmatch(name))}
    if not times or table.column("annotation"):
        return table, ""
    # Each time's first form, which is frames only if there is no other.
    first = {match[1]: at for at, match in reversed(times.items())}.values()
    files = table.column("filepath", "file") or [""] * len(table.body)
    names = {at: name for at, name in enumerate(table.header) if at not in times}
    tiers = {at: name for at, name in names.items() if name not in ("File", "File Path", "")}
    # An annotation without text shows its tier only if there is no other.
    unmarked = [("".join(tiers.values()) if len(tiers) == 1 else "", "")]
    body = []
    for (place, written), file in zip(table.body, files, strict=True):
        cells = written + [""] * len(table.header)
        for mark in [(tier, cells[at]) for at, tier in tiers.items() if cells[at]] or unmarked:
            body.append((place, [*mark, *(cells[at] for at in first), file.removesuffix(".eaf")]))
    header = [re.sub(" - (PAL|NTSC).*", "", table.header[at]) for at in first]
    header = ["Tier", "Annotation", *header, *["File"] * any(files)]
    return table._replace(header=header, body=body, unit=_RATES.get(times[min(times)][2])), ""


def without_header(lines: list[Line]) -> tuple[Table, Columns] | None:
    """The table and its columns, if no other layout could be meant.

    A row is the tier and the participant (both optional), the begin, the end and perhaps the
    duration, the label, and perhaps the file.
    """
    rows = [cells for _, cells in lines]
    if not (rows and len(rows[0]) > 3 and (shape := _shape(rows))):
        return None
    lead, forms, times = shape
    names = {tuple(row[:lead]) for row in rows}
    tiers = {row[0] for row in rows} if lead else set()
    # `recording start end label` and `recording speaker start end label` have the same shapes.
    longer = lead + times > 3
    certain = (
        len(forms) > 1
        or "default" in tiers
        or (len(tiers) == 1 and times == 3)
        or (lead == 2 and (times == 3 or not all(row[1] for row in rows)))
        or (longer and (forms == [_CLOCK] or any(map(usual_class, tiers))))
    )
    harmless = (len(names) == 1 and (longer or times == 3)) or (
        lead and all(map(usual_class, tiers))
    )
    if any(split_extension(tier)[1] for tier in tiers) or not (certain or harmless):
        return None
    label = lead + len(forms) * times
    if not certain and any(_form(cell) == _SECONDS for cell in rows[0][label : label + 1]):
        return None
    columns: Columns = {"tier": 0} if lead else {}
    columns |= {"start": lead, "end": lead + len(forms), "label": label}
    if all(len(row) > label + 1 and row[-1].endswith(".eaf") for row in rows):
        columns["recording"] = label + 1
        lines = [(n, [*row[: label + 1], row[-1].removesuffix(".eaf")]) for n, row in lines]
    unit = {_CLOCK: "s", _SECONDS: "s", _MSEC: "ms"}.get(forms[0]) if certain else None
    return Table([], lines[0][0], lines, "ELAN" if certain else "", unit), columns


def _shape(rows: list[list[str]]) -> tuple[int, list[int], int] | None:
    """How many cells come before the times, the forms of each time, and how many times follow."""
    # A spreadsheet saves 1.0 as 1, so the row with the most decimals shows the forms best.
    forms = [*map(_form, max(rows, key=lambda row: "".join(row[:-1]).count(".")))]
    lead = next((at for at, form in enumerate(forms[:3]) if form >= 0), 3)
    stop = next((at for at in range(lead + 1, len(forms)) if forms[at] <= forms[at - 1]), 0)
    for times in (3, 2) if lead < 3 and stop else ():
        if all(_fits(row[lead:], forms[lead:stop], times) for row in rows):
            return lead, forms[lead:stop], times
    return None


def _form(cell: str) -> int:
    return (match.lastindex or 0) - 1 if (match := _FORMS.fullmatch(cell)) else -1


def _fits(cells: list[str], forms: list[int], times: int) -> bool:
    """Whether a row's times are in these forms, the forms agree, and a duration adds up."""
    pairs = list(zip(map(_form, cells), forms * times, strict=False))
    if len(pairs) < len(forms) * times or any(
        a != b and (a, b) != (_MSEC, _SECONDS) for a, b in pairs
    ):
        return False
    units = [{_MSEC: 1e-3, _FRAMES: 1 / 25}.get(form, 1.0) for form in forms] * times
    seconds = [to_seconds(cell, unit) or 0.0 for cell, unit in zip(cells, units, strict=False)]
    begin, end, *duration = seconds[:: len(forms)]
    # Frames are coarser than the other forms, and their rate is not given.
    slack = [1.0 if form == _FRAMES else 0.002 for form in forms]
    agree = all(isclose(begin, seconds[at], abs_tol=slack[at]) for at in range(len(forms)))
    return agree and all(isclose(begin + length, end, abs_tol=slack[0]) for length in duration)
