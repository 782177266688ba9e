"""`manifest.csv`: a dataset's recordings, with their label files, speakers and splits."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import count, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from breathbench.core.errors import InputError
from breathbench.core.problems import Problems, encoding_hint, quoted
from breathbench.files.escaping import from_cell
from breathbench.files.text import file_named, read_bytes, read_text
from breathbench.labels.annotation import ParseError, located
from breathbench.labels.classes import folded
from breathbench.labels.tables.cells import DELIMITERS, SPREADSHEETS, Line, read_sheets, split_text
from breathbench.labels.tables.columns import matching, sole, words_of

_NAMES = {
    "audio": [
        "audio audiofile audiopath audiofilepath audiofilename",
        "wav wavfile wavpath file filename filepath path",
    ],
    "labels": ["labels labelfile labelsfile labelpath labelspath", "annotations annotationfile"],
    "speaker": [
        "speaker speakers speakerid spk spkid",
        "participant participantid patient patientid subject subjectid",
    ],
    "split": ["split splits", "partition set subset"],
}
_SPLITS = {"training": "train", "testing": "test"}
_SPLIT_FOLDER = re.compile(
    r"(train|training|test|testing|dev|val|valid|validation|eval)([-_ ]?(set|data|split))?"
)


class Listed(NamedTuple):
    audio: Path
    labels: Path | None = None
    speaker: str | None = None
    split: str | None = None
    columns: dict[str, str] | None = None


class Manifest(NamedTuple):
    path: Path
    rows: list[Listed]
    # Without a `labels` column, label files pair with the audio by stem.
    names_labels: bool


def find_manifest(folder: Path) -> Path | None:
    return file_named(folder, "manifest.csv", "manifest.tsv", "manifest.xlsx")


def read_manifest(path: Path, problems: Problems) -> Manifest:
    """A row with a fault goes to `problems`; a fault in the table as a whole is an InputError."""
    try:
        header, lines = _table(path)
    except ParseError as error:
        raise InputError(located(path, error.place, error)) from error
    rows, seen = [], dict[Path, int]()
    folder = absolute(path.parent)
    for number, cells in lines:
        try:
            if len(cells) > len(header):
                raise ParseError("this row has more cells than the header. Quote cells with commas")
            columns = dict(zip_longest(map(from_cell, header), map(from_cell, cells), fillvalue=""))
            columns.pop("", None)
            audio = _existing(folder, columns["audio"], "audio")
            if seen.setdefault(audio, number) != number:
                raise ParseError(f"{audio.name} is also on line {seen[audio]}. List it once")
        except ParseError as error:
            problems.append(located(path, number, error))
            continue
        labels = None
        try:
            # R writes NA for an empty cell.
            if columns.get("labels", "") not in ("", "NA"):
                labels = _existing(folder, columns["labels"], "label")
        except ParseError as error:
            problems.append(located(path, number, error))
        speaker = unicodedata.normalize("NFC", columns.get("speaker", ""))
        split = folded(columns.get("split", "")).strip(".,; ")
        rows.append(
            Listed(audio, labels, speaker or None, _SPLITS.get(split, split) or None, columns)
        )
    if not lines:
        raise InputError(f"{path}: lists no recordings. Add a row for each, or remove the file.")
    return Manifest(path, rows, "labels" in header)


def split_of_folder(name: str) -> str | None:
    """The split that a folder is named after, if any.

    >>> [split_of_folder(name) for name in ("Training", "test_set", "retest")]
    ['train', 'test', None]
    """
    match = _SPLIT_FOLDER.fullmatch(name.lower())
    return _SPLITS.get(match[1], match[1]) if match else None


def absolute(path: Path) -> Path:
    """Links are kept: a dataset of links to a store of hashes still has its names."""
    plain = Path(os.path.abspath(path))  # noqa: PTH100
    if ".." in path.parts and plain.resolve() != path.resolve():
        return path.parent.resolve() / path.name
    return plain


def _table(path: Path) -> tuple[list[str], list[Line]]:
    """The header, with our columns under their own names, and the lines below it."""
    readings: list[Iterator[Line]]
    if path.suffix.lower() in SPREADSHEETS:
        readings = [iter(lines) for lines in read_sheets(read_bytes(path)).values()]
    else:
        text = read_text(path)
        readings = [split_text(text, delimiter) for delimiter in DELIMITERS.strip(" ")]
    for lines in readings:
        for number, cells in islice(lines, 50):
            if "audio" in (header := _header(cells, number)):
                body = [line for line in lines if line[1] != cells]
                return header, [line for line in body if not line[1][0].startswith("# ")]
    raise ParseError(
        "no column is called audio. Start with a header such as audio,labels,speaker,split"
    )


def _header(cells: list[str], line: int) -> list[str]:
    header = list(cells)
    # Split at the wrong mark, a whole header is one cell.
    names = ["" if set(cell) & set("\t;|,") else "".join(words_of(cell)) for cell in cells]
    for role, groups in _NAMES.items():
        if (index := sole(role, matching(names, groups), cells, line)) is not None:
            header[index] = role
    for index, name in enumerate(header):
        # A repeated name is numbered as in R and pandas, so that no column is lost.
        if name and name in header[:index]:
            header[index] = next(new for n in count(1) if (new := f"{name}.{n}") not in header)
    return header


def _existing(folder: Path, cell: str, kind: str) -> Path:
    """Manifests travel between systems, which differ in slashes and in how they store accents."""
    if not cell:
        raise ParseError("this row names no audio file. Fill it in or remove the row")
    forward = cell.replace("\\", "/")
    for name in cell, *(unicodedata.normalize(form, forward) for form in ("NFC", "NFD")):
        if os.path.isfile(folder / name):  # noqa: PTH113 (never raises, whatever the name)
            return absolute(folder / name)
    raise ParseError(
        f"the {kind} file {quoted(cell)} does not exist.{encoding_hint([cell])} "
        "Paths count from the manifest's folder"
    )
