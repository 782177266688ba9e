"""Reading one label file, in any format."""

from pathlib import Path

from breathbench.core.errors import InputError, listing
from breathbench.core.problems import Problems
from breathbench.core.segments import Segment
from breathbench.files.text import read_bytes, read_text
from breathbench.labels.annotation import (
    Annotation,
    NotLabelsError,
    ParseError,
    UnrecognisedError,
    located,
)
from breathbench.labels.cells import SPREADSHEETS
from breathbench.labels.formats.json import parse_json
from breathbench.labels.formats.lab import parse_lab
from breathbench.labels.formats.rttm import parse_rttm
from breathbench.labels.formats.table import parse_table, parse_workbook
from breathbench.labels.formats.textgrid import is_textgrid, parse_textgrid
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.options import Reading

LABEL_EXTENSIONS = frozenset(
    {".txt", ".csv", ".tsv", ".tab", ".gt", ".ann", ".textgrid", ".eaf", ".rttm", ".lab", ".json"}
    | set(SPREADSHEETS)
)


def read_labels(
    path: str | Path, reading: Reading | None = None, *, duration: float | None = None
) -> list[Segment]:
    """One recording's `breath`, `speech` and `ignore` segments, in seconds and in order of time.

    Background and point labels are left out. Given the audio's `duration`, a row that ends well
    after it is an InputError, as is any other fault; the message names the file and the line.
    """
    path, problems = Path(path), Problems()
    interpreter, annotation = Interpreter(reading, problems), parse_file(path)
    if len(annotation.recordings) > 1:
        raise InputError(
            f"{path}: holds several recordings ({listing(annotation.recordings)}), where one is "
            "needed. Read it as a collection, or split it."
        )
    segments = interpreter.segments(path, interpreter.chosen_rows(path, annotation), duration)
    interpreter.finish()
    problems.raise_any()
    return segments


def parse_file(path: Path) -> Annotation:
    try:
        return _parse(path, path.suffix.lower())
    except ParseError as error:
        kind = NotLabelsError if isinstance(error, UnrecognisedError) else InputError
        raise kind(located(path, error.place, error)) from error


def _parse(path: Path, extension: str) -> Annotation:
    if extension in SPREADSHEETS:
        return parse_workbook(read_bytes(path))
    text = read_text(path)
    if extension == ".textgrid" or is_textgrid(text):
        return parse_textgrid(text)
    if extension == ".eaf":
        from breathbench.labels.formats.elan import parse_elan  # XML is slow to import.

        return parse_elan(text, path.stem)
    return {".rttm": parse_rttm, ".lab": parse_lab, ".json": parse_json}.get(
        extension, parse_table
    )(text)
