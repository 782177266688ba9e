"""Rows of times: Audacity text, CSV, TSV, DCASE lists and spreadsheets, with a header or not."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, count, islice
from operator import itemgetter

from breathbench.core.problems import quoted
from breathbench.files.escaping import from_cell
from breathbench.labels.annotation import Annotation, ParseError, Row, UnrecognisedError
from breathbench.labels.cells import DELIMITERS, Line, read_sheets, split_text
from breathbench.labels.classes import usual_class
from breathbench.labels.columns import Columns, named_columns
from breathbench.labels.formats.elan_export import elan_columns
from breathbench.labels.formats.headers import aligned, check_widths, names_in, with_other_columns
from breathbench.labels.pairing import split_extension
from breathbench.labels.times import check_together, parse_time, to_seconds

# A title, notes and the header come within this many lines.
_TOP = 50
_FOOTER = 10
_ADD_HEADER = "Put a header above the rows that names the columns start, end and label"
_NO_ROWS = f"no rows of start, end and label were found. {_ADD_HEADER}"
# Most files are exactly this, and are read by the thousand: they skip the search for a layout.
_PLAIN_AUDACITY = re.compile(r"(?:[0-9]++\.[0-9]++\t[0-9]++\.[0-9]++\t[A-Za-z]++\n)++")
_WORD = re.compile(r'[^\s;|,"]+')
_FRACTION = re.compile(r"[\d:]*[.,]\d+")
# Two times and a label inside what would otherwise pass for a recording without events.
_WHOLE_ROW = re.compile(r"[\s;|,]\d[\d.,]{0,30}[\s;|,]\d{1,9}[.,]\d{1,30}[\s;|,][^\W\d]+$")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_OWN_HEADER = "recording,start,end,label\n"
_NO_VALUE = frozenset({"", "na", "n/a", "nan", "null", "none", "-"})


def parse_table(text: str) -> Annotation:
    if _PLAIN_AUDACITY.fullmatch(text):
        cells = text.split()
        starts, ends = map(float, cells[0::3]), map(float, cells[1::3])
        return Annotation(list(map(Row, starts, ends, cells[2::3], count(1))))
    if not text.strip(DELIMITERS + '\n"'):
        return Annotation([])
    if "annotation_id" in text.partition("\n")[0] and '""labels""' in text:
        raise ParseError("this is Label Studio's CSV export. Export the project as JSON")
    if text.startswith(_OWN_HEADER) and text.endswith(",,,\n"):
        # As we write it, this ends with a recording without events, whatever that is called.
        header, *body = split_text(text, ",")
        columns = Columns(1, 2, label=3, recording=0)
        check_widths(header[1], body, columns, ",")
        return read_rows([line for line in body if line[1] != header[1]], columns)
    for delimiter in (mark for mark in DELIMITERS if mark in text):
        with suppress(UnrecognisedError):
            return parse_lines(split_text(text, delimiter), delimiter)
    lines = enumerate(text.split("\n", _TOP)[:_TOP], 1)
    raise _unrecognised((number, _WORD.findall(line[:500])) for number, line in lines)


def parse_workbook(content: bytes) -> Annotation:
    """Where several sheets hold labels, each is a tier, unless they are named after audio files."""
    sheets, found = read_sheets(content), {}
    for name, lines in sheets.items():
        try:
            with suppress(UnrecognisedError):
                found[name] = parse_lines(lines, "\t")
            if name not in found and not isinstance(
                fault := _unrecognised(lines), UnrecognisedError
            ):
                raise fault
        except ParseError as error:
            raise ParseError(str(error), _in_sheet(name, error.place)) from error
    if sheets and not found:
        raise _unrecognised([])
    notes = [note for sheet in found.values() for note in sheet.notes]
    if found and all(
        split_extension(n)[1] and not (s.recordings or s.tiers) for n, s in found.items()
    ):
        rows = [
            row._replace(place=_in_sheet(name, row.place), recording=name)
            for name, sheet in found.items()
            for row in sheet.rows
        ]
        return Annotation(rows, list(found), notes=notes)
    if len(found) == 1:
        ((name, sheet),) = found.items()
        rows = [row._replace(place=_in_sheet(name, row.place)) for row in sheet.rows]
        return sheet._replace(rows=rows)
    rows = [
        row._replace(place=_in_sheet(name, row.place), tier=name)
        for name, sheet in found.items()
        for row in (*sheet.rows, *map(presence, sheet.recordings))
    ]
    recordings = list(dict.fromkeys(name for sheet in found.values() for name in sheet.recordings))
    return Annotation(rows, recordings, list(found), "sheets", notes)


def parse_lines(lines: Iterable[Line], delimiter: str) -> Annotation:
    remaining, top, timed = iter(lines), [], False
    for number, cells in islice(remaining, _TOP):
        top.append((number, cells))
        if len(top) == 1 and delimiter == "\t" and (columns := elan_columns(cells)):
            return read_rows(chain(top, remaining), columns)
        if _has_times(cells):
            if not timed and (header := _loose_header(top)):
                return _below_header(chain(top, remaining), *header, delimiter)
            timed = True
            # Most files have no header, and thousands may be read.
            if len(top) == 1 and _starts_with_times(cells):
                break
        elif columns := named_columns(cells, number):
            return _below_header(chain(top, remaining), top[-1], columns, delimiter)
    if not timed:
        raise UnrecognisedError(_NO_ROWS)
    return _without_header([*top, *remaining], delimiter)


def presence(recording: str, tier: str = "") -> Row:
    """A row that marks nothing, but shows that a tier covers a recording."""
    return Row(0.0, 0.0, "sil", "", recording, tier)


def _in_sheet(name: str, row: int | str | None) -> str:
    return f"sheet {quoted(name)}" + (f", row {row}" if row else "")


def _starts_with_times(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and None not in (to_seconds(cells[0]), to_seconds(cells[1]))


def _has_times(cells: Sequence[str]) -> bool:
    return _starts_with_times(cells) or _starts_with_times(cells[1:3])


def _loose_header(top: list[Line]) -> tuple[Line, Columns] | None:
    """A header that would pass for a title, because it is not separated as the first row is."""
    for number, cells in top[-2:-1]:
        names = names_in(cells)
        if len(names) == len(top[-1][1]) and (columns := named_columns(names, number)):
            return (number, names), columns
    return None


def _unrecognised(lines: Iterable[Line]) -> ParseError:
    """Tells labels gone wrong, which must never be passed over, from some other kind of file."""
    for at, (number, cells) in enumerate(line for line in lines if line[1]):
        numbers = [to_seconds(cell) is not None for cell in cells]
        fraction = any(_FRACTION.fullmatch(cell) for cell in cells[:2])
        classed = len(cells) <= 8 and any(numbers) and any(map(usual_class, cells[1:]))
        # Other tables start with a header, and seldom have two measurements and then a word.
        shaped = fraction and (numbers == [True, True, False] or (at == 0 and len(cells) <= 4))
        if classed or shaped:
            return ParseError(f"no start and end time can be found here. {_ADD_HEADER}", number)
    return UnrecognisedError(_NO_ROWS)


def _is_comment(cells: Sequence[str]) -> bool:
    """A row that starts with `#`, unless that is a spreadsheet's error or a recording's name."""
    if cells[0][:1] != "#":
        return False
    failed = len(cells) > 1 and re.fullmatch(r"#[A-Z#][A-Z#/0]*[!?]?", cells[0])
    return cells[0] == "#" or not (failed or _starts_with_times(cells[1:3]))


def _below_header(
    lines: Iterable[Line], header: Line, columns: Columns, delimiter: str
) -> Annotation:
    body = []
    for number, cells in lines:
        if number < header[0] and _starts_with_times(cells):
            raise ParseError("this row is above the header. Move the header to the top", number)
        # Files that were joined end to end repeat their header.
        comment = columns.recording != 0 and _is_comment(cells)
        ruled = not "".join(cells).strip("-:=")
        if number > header[0] and cells != header[1] and not (comment or ruled):
            body.append((number, cells))
    names, body = aligned(header[1], body, delimiter)
    columns = named_columns(names, header[0]) or columns
    check_widths(names, body, columns, delimiter)
    return _read_table((header[0], names), body, columns)


def _without_header(lines: list[Line], delimiter: str) -> Annotation:
    """`start end label`, `recording start end label` or `label start end`."""
    # Audacity writes a label's frequency range on a row that starts with a backslash.
    lines = [line for line in lines if line[1][0] != "\\" and not _is_comment(line[1])]
    # pandas numbers the columns that have no names.
    if lines and lines[0][1] == ["0", "1", "2"] and not all(row[-1].isdigit() for _, row in lines):
        del lines[0]
    first = next((at for at, (_, cells) in enumerate(lines) if _has_times(cells)), None)
    if first is None:
        raise UnrecognisedError(_NO_ROWS)
    number, cells = lines[first]
    if _starts_with_times(cells):
        columns = Columns(0, 1, label=2)
    elif len(cells) > 3 or split_extension(cells[0])[1]:
        columns = Columns(1, 2, label=3, recording=0)
    else:
        columns = Columns(1, 2, label=0)
    body = [line for line in lines[:first] if not _is_title(line[1], delimiter, columns)]
    for line, names in body:
        if len(names) >= len(cells) and all(to_seconds(name) is None for name in names):
            raise type(_unrecognised(lines))(
                f"{quoted(', '.join(names))} does not name a start and an end. "
                "Call the columns start, end (or duration) and label",
                line,
            )
    # What is left above the first times is a recording without events, or a faulty row.
    body = [line for line in body if len(line[1]) == 1 or _has_number(line[1])] + lines[first:]
    if len(cells) > columns.end + 2 and to_seconds(cells[columns.end + 1]) is not None:
        refusal = type(_unrecognised(lines))
        raise refusal(f"it is unclear which numbers are the times. {_ADD_HEADER}", number)
    if delimiter == " ":
        at = columns.end + 1
        body = [(number, [*cells[:at], " ".join(cells[at:])]) for number, cells in body]
    return _read_table((number, []), body, columns)


def _read_table(header: Line, body: list[Line], columns: Columns) -> Annotation:
    end = len(body)
    while end > max(1, len(body) - _FOOTER) and _is_footer(body[end - 1][1], body, columns):
        end -= 1
    columns, notes = with_other_columns(header, body[:end], columns)
    if end < len(body):
        fix = "" if columns.recording is None else ". If it is a recording, add its extension"
        notes.append(f"{quoted(' '.join(body[end][1]).strip())} is passed over as a footer{fix}")
    return read_rows(body[:end], columns)._replace(notes=notes)


def _is_footer(cells: list[str], body: list[Line], columns: Columns) -> bool:
    """A last row of totals, or of text that is neither a broken row nor like a recording's name."""
    if columns.label is not None and any(cells[columns.label : columns.label + 1]):
        return False
    text, *rest = filter(None, cells)
    if _TOTAL.fullmatch(text):
        return True
    words = _WORD.findall(text)
    if rest or split_extension(text)[1] or _has_number(words[:1]) or _WHOLE_ROW.search(text):
        return False
    if (at := columns.recording) is None or cells.index(text) != at:
        return not any(map(_FRACTION.fullmatch, words))
    names = {row[at] for _, row in body if len(row) > at and sum(map(bool, row)) > 1}

    def is_prose(name: str) -> bool:
        return " " in name or not name[:1].isalnum()

    return bool(names) and (
        all(split_extension(name)[1] for name in names)
        or (is_prose(text) and not any(map(is_prose, names)))
    )


def _has_number(cells: Iterable[str]) -> bool:
    return any(to_seconds(cell) is not None for cell in cells)


def _is_title(cells: list[str], delimiter: str, columns: Columns) -> bool:
    """One piece of text that is neither a recording's name nor a row with the wrong separator."""
    if len(cells) > 1 and delimiter != " ":
        return False
    words = _WORD.findall(" ".join(cells))
    measured = any(_FRACTION.fullmatch(word) for word in words[:2]) or _starts_with_times(words)
    classed = _has_number(words[:2]) and usual_class(words[-1])
    named = columns.recording is not None and len(cells) == 1 and split_extension(cells[0])[1]
    return not (measured or classed or named)


def read_rows(lines: Iterable[tuple[int | str, list[str]]], columns: Columns) -> Annotation:
    padding = [""] * (2 + max(index or 0 for index in columns[:5]))
    # An absent column reads as the last cell, which is padding.
    pick = itemgetter(*(-1 if index is None else index for index in columns[:5]))
    start_unit, end_unit, end_is_duration, clock, annotators = columns[5:]
    rows, recordings, times = [], dict[str, None](), {}
    for place, cells in lines:
        first, last, label, name, tier = pick(cells + padding)
        if columns.recording is not None:
            if not (name := from_cell(name)):
                raise ParseError("this row names no recording. Fill that in on every row", place)
            recordings[name] = None
            if {first.lower(), last.lower(), label.lower()} <= _NO_VALUE:
                if _WHOLE_ROW.search(name):
                    raise ParseError("this row's cells are not separated as the others' are", place)
                rows += [presence(name, tier)] if annotators else []
                continue
        start, end = parse_time(first, place, start_unit), parse_time(last, place, end_unit)
        times[first] = times[last] = place
        rows.append(Row(start, start + end if end_is_duration else end, label, place, name, tier))
    check_together(times, min(start_unit, end_unit), clock)
    tiers = [] if columns.tier is None else list(dict.fromkeys(row.tier for row in rows))
    return Annotation(rows, list(recordings), tiers, "annotators" if annotators else "")
