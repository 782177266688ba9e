"""Tables in text and in workbooks: Audacity's labels, CSV, TSV and spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count

from breathbench.core.problems import quoted
from breathbench.core.segments import Segment
from breathbench.files.text import read_bytes
from breathbench.labels.annotation import (
    Annotation,
    LabelFile,
    Output,
    ParseError,
    Row,
    UnrecognisedError,
    placeholder,
    recordings_in,
)
from breathbench.labels.options import Reading
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.cells import DELIMITERS, Line, read_sheets, split_text
from breathbench.labels.tables.columns import Columns
from breathbench.labels.tables.layout import TOP, WORD, parse_lines, unrecognised
from breathbench.labels.tables.rows import Table, read_rows

# Most files are exactly these, and are read by the thousand: they skip the search for a layout.
_AUDACITY = re.compile(rb"(?:\d++\.\d{6}\t\d++\.\d{6}\t[A-Za-z]++\r?\n)++")
_OWN_TABLE = re.compile(
    r"recording,start,end,label(,confidence)?\n"
    r'(?:(?:"(?:[^"\n]|"")++"|[^,"\n]++),(?:[\d.]++,[\d.]++,[a-z]++|,,)(?:,[\d.]*+)?\n)++'
)


def parse_audacity(file: LabelFile) -> Annotation | None:
    """The rows of a file that is byte for byte as Audacity writes it, or else None."""
    if _is_described(file) or not _AUDACITY.fullmatch(content := read_bytes(file.path)):
        return None
    cells = content.decode().split()
    rows = map(Row, map(float, cells[0::3]), map(float, cells[1::3]), cells[2::3], count(1))
    return Annotation(list(rows), layout="start column 1, end column 2, label column 3")


def _is_described(file: LabelFile) -> bool:
    return not file.prediction and bool(file.reading.columns or file.reading.time_unit)


def parse_delimited(file: LabelFile) -> Annotation:
    text, reading = file.text, file.reading
    if not _is_described(file) and _OWN_TABLE.fullmatch(text):
        (line, header), *body = split_text(text, ",")
        columns: Columns = {"recording": 0, "start": 1, "end": 2, "label": 3}
        return read_rows(Table(header, line, body), columns, reading.time_unit)
    if not text.strip(DELIMITERS + '\n"'):
        return Annotation([])
    for delimiter in (mark for mark in DELIMITERS if mark in text):
        with suppress(UnrecognisedError):
            return parse_lines(split_text(text, delimiter), delimiter, reading)
    lines = enumerate(text.split("\n", TOP)[:TOP], 1)
    raise unrecognised((number, WORD.findall(line[:500])) for number, line in lines)


def parse_workbook(file: LabelFile) -> Annotation:
    """Where several sheets hold labels, each is a tier, unless they are named after audio files."""
    sheets, found = read_sheets(read_bytes(file.path)), {}
    for name, lines in sheets.items():
        try:
            if sheet := _parse_sheet(lines, file.reading):
                rows = [row._replace(place=_in_sheet(name, row.place)) for row in sheet.rows]
                found[name] = sheet._replace(rows=rows)
        except ParseError as error:
            raise ParseError(str(error), _in_sheet(name, error.place)) from error
    if not found:
        if sheets:
            raise unrecognised([])
        return Annotation([])
    notes = [note for sheet in found.values() for note in sheet.notes]
    notes += [f"sheet {quoted(name)} holds no labels" for name in sheets if name not in found]
    whole = next(iter(found.values()))._replace(notes=notes)
    if all(split_extension(n)[1] and not (s.recordings or s.tiers) for n, s in found.items()):
        rows = [row._replace(recording=name) for name, s in found.items() for row in s.rows]
        return whole._replace(rows=rows, recordings=list(found))
    if len(found) == 1:
        return whole
    rows = [
        row._replace(tier=name)
        for name, sheet in found.items()
        for row in (*sheet.rows, *map(placeholder, sheet.recordings))
    ]
    recordings = [name for name in recordings_in(rows) if name]
    return whole._replace(
        rows=rows, recordings=recordings, tiers=list(found), alternatives="sheets"
    )


def _parse_sheet(lines: list[Line], reading: Reading) -> Annotation | None:
    """None for a sheet that holds something else. One that looks like faulty labels is an error."""
    with suppress(UnrecognisedError):
        return parse_lines(lines, "\t", reading)
    if isinstance(error := unrecognised(lines), UnrecognisedError):
        return None
    raise error


def _in_sheet(name: str, row: int | str | None) -> str:
    return f"sheet {quoted(name)}" + (f", row {row}" if row else "")


def write_audacity(labels: Output) -> str:
    return "".join("\t".join(row) + "\n" for row in csv_rows(labels.segments, None))


def write_csv(labels: Output) -> str:
    header = csv_header(labels.confidences is not None)
    return csv_text([header, *csv_rows(labels.segments, labels.confidences)])


def csv_header(confident: bool) -> list[str]:
    return [*Segment._fields, *["confidence"] * confident]


def csv_rows(segments: Sequence[Segment], confidences: Sequence[float] | None) -> list[list[str]]:
    rows = [[f"{start:.6f}", f"{end:.6f}", label] for start, end, label in segments]
    if confidences is None:
        return rows
    return [[*row, f"{value:.4f}"] for row, value in zip(rows, confidences, strict=True)]


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
