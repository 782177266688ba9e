"""Finding the label files in a folder, and the recordings that each file has rows for."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from breathbench.audio.discovery import AUDIO_EXTENSIONS
from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.files.text import REVIEW_RECORD, files_in, read_text
from breathbench.labels.annotation import Annotation, NotLabelsError, Row
from breathbench.labels.formats import EXTENSIONS, UNREAD, format_of
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.pairing import pair_names, split_extension

# Expected beside labels. They are read all the same, in case a recording has such a name.
_PAPERWORK = re.compile(
    r"(read_?me|licen[cs]e|copying|notice|changelog|citation|sources|manifest|cuts|notes?|todo)"
    r"(?![a-z]).*",
    re.IGNORECASE,
)
_UNKNOWN_TYPE = "of no known type. If it is a table of labels, call it .txt"
_TWO_TIMES = re.compile(r"\d[.,]\d+[\t ;|,]+\d+[.,]\d")
# Any other file that is neither audio nor read could hold labels, and is named in a note.
_NOT_LABELS = re.compile(r"\.(png|jpe?g|gif|svg|webp|heic|md|html|toml|pyc?|ipynb|r|sh|ini|db)")
# How `segment`'s summary and `agree`'s disagreements begin. Users save them beside their data.
_REPORT = re.compile(
    rb"\W*recording\W+(duration_s\W+breaths|start\W+end\W+label\W+kind\W+format)\W"
    rb'|\[\s*\{\s*"recording":[^}]*"kind": "(only_reference|only_other|start|end)",\s*"format":'
)


class RecordingRows(NamedTuple):
    """What one file says about one recording."""

    name: str
    path: Path
    rows: Sequence[Row]


def entries_at(
    path: Path, interpreter: Interpreter, recordings: Collection[str] = ()
) -> list[RecordingRows]:
    if not path.is_dir():
        return file_entries(path, path.parent, interpreter)
    entries = folder_entries(path, interpreter, recordings)
    if not entries and not interpreter.problems:
        raise InputError(f"{path}: holds no label files ({' '.join(sorted(EXTENSIONS))}).")
    return entries


def file_entries(path: Path, root: Path, interpreter: Interpreter) -> list[RecordingRows]:
    annotation = interpreter.parse(path)
    rows = interpreter.chosen_rows(path, annotation)
    folders = list(path.parts[len(root.parts) : -1])
    if _is_named_after_its_recording(path, annotation):
        return [RecordingRows("/".join([*folders, path.stem]), path, rows)]
    # What the chosen annotator never opened is unlabelled, not free of events.
    names = () if annotation.alternatives else annotation.recordings
    grouped: dict[str, list[Row]] = {name: [] for name in names}
    for row in rows:
        grouped.setdefault(row.recording or path.stem, []).append(row)
    return [RecordingRows(_relative(folders, name), path, rows) for name, rows in grouped.items()]


def folder_entries(
    folder: Path, interpreter: Interpreter, recordings: Collection[str], skip: Path | None = None
) -> list[RecordingRows]:
    """A file that holds no labels is passed over with a note, unless a recording has no others."""
    files = [path for path in _possible_labels(folder) if path != skip]
    formats = {path: format for path in files if (format := format_of(path))}
    entries: list[RecordingRows] = []
    others: dict[Path, InputError] = {}
    stems = {split_extension(name)[0].rpartition("/")[2] for name in recordings}

    def read(paths: Iterable[Path]) -> None:
        for path in paths:
            try:
                if _is_paperwork(path) and not pair_names(recordings, [path.stem]):
                    entries.extend(_labels_in_paperwork(path, folder, interpreter, recordings))
                else:
                    entries.extend(file_entries(path, folder, interpreter))
            except NotLabelsError as error:
                others[path] = error
            except InputError as error:
                stray = stems and path.stem not in stems
                advice = " If this is not a label file, move it away." if stray else ""
                interpreter.problems.append(f"{error}{advice}")

    read(path for path, format in formats.items() if not format.transcript)
    transcripts = [path for path, format in formats.items() if format.transcript]
    spare = set(_paired_files(transcripts, folder, [entry.name for entry in entries]))
    read(path for path in transcripts if path not in spare)
    if others:
        labelled = pair_names(recordings, (entry.name for entry in entries))
        unlabelled = [name for name in recordings if name not in labelled]
        for path in _paired_files(list(others), folder, unlabelled):
            interpreter.problems.append(str(others.pop(path)))
    passed = {
        **dict.fromkeys(others, "no rows of start, end and label were found there"),
        **dict.fromkeys(sorted(spare), "their recordings have other labels"),
    }
    for path in files:
        if path not in formats and path not in interpreter.uems_used and not _is_paperwork(path):
            what = UNREAD.get((path.suffix or path.name).lower(), _UNKNOWN_TYPE)
            passed[path] = f"that is {what}"
    for why in dict.fromkeys(passed.values()):
        shown = listing(path.relative_to(folder) for path in passed if passed[path] == why)
        note(f"{folder}: passing over {shown}: {why}.")
    return entries


def note_unnamed(folder: Path, named: Collection[Path], manifest: Path) -> None:
    """Point out the files in a folder that could hold labels and that its manifest leaves out."""
    # A UEM is read with the RTTM beside it.
    rttm_folders = {path.parent for path in named if path.suffix.lower() == ".rttm"}
    others = [
        path
        for path in _possible_labels(folder)
        if not (path in named or path == manifest or _is_paperwork(path))
        and not (path.suffix.lower() == ".uem" and path.parent in rttm_folders)
    ]
    if others:
        shown = listing(path.relative_to(folder) for path in others)
        note(f"{manifest} does not name {shown}: left out.")


def _is_paperwork(path: Path) -> bool:
    return _PAPERWORK.fullmatch(path.stem) is not None


def _labels_in_paperwork(
    path: Path, folder: Path, interpreter: Interpreter, recordings: Collection[str]
) -> list[RecordingRows]:
    """A README may show an example row, but a recording or a table may be called `cuts`."""
    try:
        annotation = interpreter.parse(path)
    except InputError as error:
        with suppress(InputError):
            if _TWO_TIMES.search(read_text(path)):
                note(f"{error} It is passed over because of its name.")
        return []
    could_pair = annotation.recordings or not recordings
    if could_pair and any(map(interpreter.classifier.names_a_class, annotation.rows)):
        return file_entries(path, folder, interpreter)
    if annotation.rows:
        note(f"{path}: passed over because of its name. Rename it if it holds labels.")
    return []


def _paired_files(files: Sequence[Path], folder: Path, names: Collection[str]) -> Iterator[Path]:
    """The files that are named after one of these recordings."""
    stems = {path: path.relative_to(folder).with_suffix("").as_posix() for path in files}
    paired = set(pair_names(stems.values(), names))
    return (path for path, stem in stems.items() if stem in paired)


def _possible_labels(folder: Path) -> list[Path]:
    """Without the files of result folders, which users save beside their data."""
    files = [path for path in files_in(folder) if path.suffix.lower() not in AUDIO_EXTENSIONS]
    files = [f for f in files if not (_NOT_LABELS.fullmatch(f.suffix.lower()) or _is_report(f))]
    if (folder / REVIEW_RECORD).is_file():
        files = [path for path in files if path.suffix == ".TextGrid"]
    for result in [file.parent for file in files if file.name == "result.json"]:
        if result != folder and (result / "predictions").is_dir():
            files = [file for file in files if not file.is_relative_to(result)]
    return files


def _is_named_after_its_recording(path: Path, annotation: Annotation) -> bool:
    if len(annotation.recordings) != 1:
        return not annotation.recordings
    stem = split_extension(re.split(r"[/\\]", annotation.recordings[0])[-1])[0]
    return stem == split_extension(path.stem)[0]


def _relative(folders: Sequence[str], name: str) -> str:
    """A name from a table, as a path from the top of the collection."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
    return "/".join(parts if parts[: len(folders)] == folders else [*folders, *parts]) or name


def _is_report(path: Path) -> bool:
    if path.suffix.lower() in (".csv", ".json") and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return bool(_REPORT.match(file.read(1000)))
    return False
