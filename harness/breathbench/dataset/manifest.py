"""`manifest.csv`: a dataset's recordings, with their label files, speakers and splits."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice, zip_longest
from pathlib import Path

from breathbench.audio.discovery import AUDIO_EXTENSIONS, audio_in
from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.core.problems import Problems, encoding_hint, quoted
from breathbench.files.escaping import from_cell
from breathbench.files.text import REVIEW_RECORD, file_named, files_in, read_bytes, read_text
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


@dataclass
class Manifest:
    """Audio files, and what is listed for each."""

    # The manifest, or the folder if it has none.
    path: Path
    rows: dict[Path, dict[str, str]]
    # Without a `labels` column, label files pair with the audio by stem.
    names_labels: bool = False
    label_files: dict[Path, Path] = field(default_factory=dict)
    speakers: dict[Path, str] = field(default_factory=dict)
    splits: dict[Path, str] = field(default_factory=dict)
    # The audio in its folder that it leaves out.
    unlisted: list[Path] = field(default_factory=list)


def find_manifest(folder: Path) -> Path | None:
    return file_named(folder, "manifest.csv", "manifest.tsv", "manifest.xlsx")


def read_manifest(place: Path, problems: Problems) -> Manifest:
    """From a manifest or its folder. A folder without one lists all of its audio.

    A row with a fault goes to `problems`; a fault in the table as a whole is an InputError.
    """
    if not (path := find_manifest(place) if place.is_dir() else place):
        return Manifest(place, {file: {} for file in audio_in(absolute(place))})
    try:
        header, lines = _table(path)
    except ParseError as error:
        raise InputError(located(path, error.place, error)) from error
    if not lines:
        raise InputError(f"{path}: lists no recordings. Add a row for each, or remove the file.")
    folder, seen = absolute(path.parent), dict[Path, int]()
    manifest = Manifest(path, {}, "labels" in header)
    for number, cells in lines:
        try:
            if len(cells) > len(header):
                raise ParseError("this row has more cells than the header. Quote cells with commas")
            row = dict(zip_longest(map(from_cell, header), map(from_cell, cells), fillvalue=""))
            row.pop("", None)
            audio = _existing(folder, row["audio"], "audio")
            if seen.setdefault(audio, number) != number:
                raise ParseError(f"{audio.name} is also on line {seen[audio]}. List it once")
            manifest.rows[audio] = row
            if speaker := row.get("speaker"):
                manifest.speakers[audio] = unicodedata.normalize("NFC", speaker)
            if split := folded(row.get("split", "")).strip(".,; "):
                manifest.splits[audio] = _SPLITS.get(split, split)
            # R writes NA for an empty cell.
            if row.get("labels", "") not in ("", "NA"):
                manifest.label_files[audio] = _existing(folder, row["labels"], "label")
        except ParseError as error:
            problems.append(located(path, number, error))
    manifest.unlisted = [file for file in files_in(folder, AUDIO_EXTENSIONS) if file not in seen]
    # The only audio in a review's folder is its copies for Praat.
    if manifest.unlisted and not (folder / REVIEW_RECORD).is_file():
        note(f"{path} does not list {listing(file.name for file in manifest.unlisted)}: left out.")
    return manifest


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
