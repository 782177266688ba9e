"""Tables in text and in workbooks: Audacity's labels, CSV, TSV and spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import count

from breathbench.core.problems import quoted
from breathbench.core.segments import Segment
from breathbench.files.text import read_bytes
from breathbench.labels.annotation import (
    Annotation,
    LabelFile,
    NotLabelsError,
    Output,
    ParseError,
    Row,
    placeholder,
    recordings_in,
)
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.cells import DELIMITERS, read_sheets, split_text
from breathbench.labels.tables.layout import TOP, WORD, parse_table, unrecognised
from breathbench.labels.tables.table import Table, read_rows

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
        table = Table(header, line, body, {"recording": 0, "start": 1, "end": 2, "label": 3})
        return read_rows(table, reading.time_unit)
    if not text.strip(DELIMITERS + '\n"'):
        return Annotation([])
    splits = {mark: split_text(text, mark) for mark in DELIMITERS if mark in text}
    top = enumerate(text.split("\n", TOP)[:TOP], 1)
    return parse_table(splits, ((at, WORD.findall(line[:500])) for at, line in top), reading)


def parse_workbook(file: LabelFile) -> Annotation:
    """Where several sheets hold labels, each is a tier, unless they are named after audio files."""
    sheets, notes = {}, list[str]()
    for name, lines in read_sheets(read_bytes(file.path)).items():
        try:
            sheet = parse_table({"\t": lines}, lines, file.reading)
            rows = [row._replace(place=_in_sheet(name, row.place)) for row in sheet.rows]
            sheets[name] = sheet._replace(rows=rows)
            notes += sheet.notes
        except NotLabelsError:
            notes.append(f"sheet {quoted(name)} holds no labels")
        except ParseError as error:
            raise ParseError(str(error), _in_sheet(name, error.place)) from error
    if notes and not sheets:
        raise unrecognised([])
    whole = next(iter(sheets.values()), Annotation([]))._replace(notes=notes)
    if all(split_extension(n)[1] and not (s.recordings or s.tiers) for n, s in sheets.items()):
        rows = [row._replace(recording=name) for name, s in sheets.items() for row in s.rows]
        return whole._replace(rows=rows, recordings=list(sheets))
    if len(sheets) == 1:
        return whole
    rows = [
        row._replace(tier=name)
        for name, sheet in sheets.items()
        for row in (*sheet.rows, *map(placeholder, sheet.recordings))
    ]
    whole = whole._replace(rows=rows, recordings=recordings_in(rows))
    return whole._replace(tiers=list(sheets), alternatives="sheets")


def _in_sheet(name: str, row: int | str | None) -> str:
    return f"sheet {quoted(name)}" + (f", row {row}" if row else "")


def write_audacity(labels: Output) -> str:
    return "".join("\t".join(row) + "\n" for row in csv_rows(labels.segments, None))


def write_csv(labels: Output) -> str:
    header = csv_header(labels.confidences is not None)
    return csv_text([header, *csv_rows(labels.segments, labels.confidences)])


def csv_header(confident: bool) -> list[str]:
    return [*Segment._fields, "confidence"] if confident else [*Segment._fields]


def csv_rows(segments: Sequence[Segment], confidences: Sequence[float] | None) -> list[list[str]]:
    rows = [[f"{start:.6f}", f"{end:.6f}", label] for start, end, label in segments]
    if confidences is None:
        return rows
    return [[*row, f"{value:.4f}"] for row, value in zip(rows, confidences, strict=True)]


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
