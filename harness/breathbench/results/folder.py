"""A result as a folder of plain text. docs/running.md describes each file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, listing
from breathbench.core.segments import BREATH, MICROSECONDS, SPEECH, Segment
from breathbench.files import escaping, guard
from breathbench.files.storage import atomic_write, digest, read_versioned, to_json, writing
from breathbench.files.transaction import recover
from breathbench.labels.writing import format_table
from breathbench.results import paths
from breathbench.results.caveats import Caveats
from breathbench.results.records import format_records
from breathbench.results.result import FORMAT, Header, Result
from breathbench.scoring.counts import COLUMNS, Counts

RESULT_FILE = "result.json"

_TABLES = ("recordings", "counts", "all_speech", "scores", "timings", "precision_recall")
_TEXT = ["segmenter", "recording", "speaker", "fingerprint", "label", "metric"]
_TEXT += [field.name for field in fields(Caveats) if field.type is str]
_DECIMALS: tuple[str, ...] = ("value", "std", "start", "end", "threshold", "precision", "recall")
_DECIMALS += ("average_precision",)
_COLUMNS = {*_TEXT, *_DECIMALS, *COLUMNS, *vars(Caveats()), "duration", "audio_seconds", "seconds"}
_PREDICTION = re.compile(r".*,(,,|\d+\.\d{6},\d+\.\d{6},\w+)")


def check_destination(folder: Path, segmenters: Iterable[str] = ()) -> None:
    """Refuse, before a long run, a folder in which these segmenters' result could not be saved."""
    guard.check_destination(folder, RESULT_FILE, "result")
    names = [RESULT_FILE, *(f"{name}.csv" for name in _TABLES), *map(_predictions_file, segmenters)]
    guard.OutputFolder(folder, unrecorded=_own_files(folder)).check(names)


def save_result(result: Result, folder: str | Path) -> None:
    """Write a result as a folder of plain text.

    An earlier result there is replaced whole or not at all. Files that breathbench did not write,
    or that were edited since, are never replaced or deleted.
    """
    folder = Path(folder).expanduser().resolve()
    check_destination(folder)
    earlier, inputs = _own_files(folder), {info.label_files for info in result.segmenters}
    stale = [file for file in earlier if inputs.isdisjoint([folder / file, (folder / file).parent])]
    header = Header(**{field.name: getattr(result, field.name) for field in fields(Header)})
    with guard.OutputFolder(folder, unrecorded=earlier).replacing(remove=stale) as staged:
        atomic_write(staged / RESULT_FILE, to_json(header, partial(paths.encode, folder)))
        for name in _TABLES:
            atomic_write(staged / f"{name}.csv", format_records(getattr(result, name), "csv"))
        for name, predictions in result.predictions.items():
            atomic_write(staged / _predictions_file(name), format_table(predictions))


def remove_result(folder: Path) -> None:
    """Delete the files of a result that are still as we wrote them."""
    files = _own_files(folder)
    with guard.OutputFolder(folder, unrecorded=files).replacing(remove=files):
        pass


def load_result(folder: str | Path) -> Result:
    """Read a folder that `run --out` wrote, in this release or an earlier one."""
    recover(folder := result_folder(folder))
    if not (folder / RESULT_FILE).is_file():
        raise InputError(
            f"{folder} is not a result folder: it has no {RESULT_FILE}. "
            "Give the folder that `breathbench run --out` wrote."
        )
    header = _read_header(folder)
    names = [segmenter.name for segmenter in header.segmenters]
    try:
        tables = {name: _read_table(folder / f"{name}.csv") for name in _tables(folder, header)}
        ids = tables["recordings"]["recording"].tolist()
        classes = {*tables["counts"]["label"], *header.dataset.annotated}
        for name, copies in (("counts", len(names)), ("all_speech", 1)):
            if tables[name]["recording"].tolist() != ids * (len(classes) * copies) or not classes:
                raise ValueError(f"{name}.csv does not have each recording's rows, in order")
        predictions = {n: _read_predictions(folder / _predictions_file(n), ids) for n in names}
        result = Result(**{**vars(header), **tables}, predictions=predictions)
        return _from_format_1(result) if header.format == 1 else result
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{folder} is damaged ({error}). Restore it or run it again.") from error


def as_result(result: Result | str | Path) -> Result:
    return result if isinstance(result, Result) else load_result(result)


def result_folder(path: str | Path) -> Path:
    """A result may be named by its folder or by its result.json."""
    path = Path(path).expanduser()
    return path.parent if path.name == RESULT_FILE else path


def file_name(name: str) -> str:
    """A name that any file system takes, and that differs for different names."""
    safe = re.sub(r"[^a-z0-9_=.,-]+", "-", name.lower()).strip(".-")[:80]
    return safe if safe == name else f"{safe}-{digest(name)[:6]}"


def _predictions_file(segmenter: str) -> str:
    return f"predictions/{file_name(segmenter)}.csv"


def _tables(folder: Path, header: Header) -> Sequence[str]:
    """Format 1 had no curves, and no score depends on them."""
    curves = header.format > 1 and (folder / f"{_TABLES[-1]}.csv").exists()
    return _TABLES if curves else _TABLES[:-1]


def _own_files(folder: Path) -> list[str]:
    """The files of the result in a folder that look as we write them.

    The guard's ledger has the last word, but format 1 has none.
    """
    if not (folder / RESULT_FILE).exists():
        return []
    segmenters, tables = (recorded := _read_header(folder)).segmenters, _tables(folder, recorded)
    inputs = {info.label_files for info in segmenters}
    own = [RESULT_FILE]
    for name in [*(f"{n}.csv" for n in tables), *(_predictions_file(i.name) for i in segmenters)]:
        if (path := folder / name).is_file() and path.resolve() not in inputs:
            with writing(path):  # on Windows, a file that is open elsewhere may be unreadable
                header, *rows = path.read_text("utf-8-sig", "replace").rstrip("\n").split("\n")
            as_written = "/" not in name or all(map(_PREDICTION.fullmatch, rows))
            if as_written and _COLUMNS.issuperset(header.split(",")):
                own.append(name)
    return own


def _read_header(folder: Path) -> Header:
    decode = partial(paths.decode, folder)
    header = read_versioned(folder / RESULT_FILE, Header, FORMAT, lambda _, value: decode(value))
    segmenters = []
    for info in header.segmenters:  # parameters have no declared types, so their paths are left
        given = {key: decode(value) for key, value in info.given.items()}
        parameters = {key: decode(value) for key, value in info.parameters.items()}
        segmenters.append(replace(info, given=given, parameters=parameters))
    return replace(header, segmenters=segmenters)


def _read_table(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT, str) | dict.fromkeys(_DECIMALS, float),
        keep_default_na=False,  # a speaker can be called NA
        na_values={column: [""] for column in _DECIMALS},
    )
    if spoilt := [
        name for name in table.select_dtypes(exclude=["number", "bool"]) if name not in _TEXT
    ]:
        raise ValueError(f"{path.name} has text in its column {spoilt[0]}")
    for column in table.columns.intersection(_TEXT):
        if any(cell.startswith("'") for cell in table[column].unique()):
            table[column] = table[column].map(escaping.from_cell)
    return table


def _read_predictions(path: Path, ids: list[str]) -> Mapping[str, Sequence[Segment]]:
    table = _read_table(path)
    if unknown := set(table["recording"].unique()).symmetric_difference(ids):
        raise ValueError(f"{path.name} and recordings.csv differ in {listing(unknown, 3)}")
    table = table.dropna()
    predictions: dict[str, list[Segment]] = {recording: [] for recording in ids}
    segments = map(Segment, *(table[column].tolist() for column in Segment._fields))
    for recording, segment in zip(table["recording"].tolist(), segments, strict=True):
        predictions[recording].append(segment)
    return predictions


def _from_format_1(result: Result) -> Result:
    """Format 1 knew two classes, kept slivers, and did not notice a segmenter's own output."""
    # Its labels are not at hand, but three events that agree to the microsecond are no accident.
    copied = (result.arrays.agreeing(within=0) >= 3).sum(axis=1).tolist()
    segmenters = [replace(i, own_output=n) for i, n in zip(result.segmenters, copied, strict=True)]
    # Any ignored time shows in that it was cut from the prediction of all speech.
    counts = Counts.from_table(result.all_speech, ())
    scored = counts.columns["predicted_us"][0, counts.classes.index(SPEECH)]
    whole = np.rint(result.recordings["duration"].to_numpy() * MICROSECONDS)
    kept = not (whole - scored <= 1).all()  # the two were rounded separately
    result = replace(result, segmenters=segmenters, classes=(BREATH, SPEECH), kept_slivers=kept)
    return replace(result, format=FORMAT, scores=result.caveats.added_to(result.scores))
