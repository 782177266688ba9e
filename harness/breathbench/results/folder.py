"""A result as a folder of plain text. docs/running.md describes each file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from breathbench.core.errors import InputError, listing
from breathbench.core.segments import Segment
from breathbench.files import escaping, guard
from breathbench.files.storage import atomic_write, digest, read_versioned, to_json
from breathbench.files.transaction import recover
from breathbench.labels.writing import format_table
from breathbench.reports.tables import format_records
from breathbench.results import paths
from breathbench.results.model import DatasetInfo, Result, SegmenterInfo, Setup
from breathbench.scoring.rule import Rule

FORMAT = 1
RESULT_FILE = "result.json"

_TABLES = ("recordings", "counts", "all_speech", "scores", "timings")
_TEXT = (
    "segmenter",
    "recording",
    "speaker",
    "fingerprint",
    "label",
    "metric",
    "rule",
    "dataset",
    "labelled_by",
    "condition",
)
_DECIMALS = ("value", "std", "start", "end")


@dataclass(frozen=True, kw_only=True)
class _Header:
    format: int = FORMAT
    dataset: DatasetInfo
    setup: Setup
    rule: Rule
    segmenters: list[SegmenterInfo]


def check_destination(folder: Path) -> tuple[guard.OutputFolder, list[str]]:
    """Refuse a folder that a result may not replace. Returns it, and the files of its result."""
    guard.check_destination(folder, RESULT_FILE, "result")
    fixed = [RESULT_FILE, *(f"{name}.csv" for name in _TABLES)]
    files = list(fixed)
    for segmenter in _read_header(folder).segmenters if (folder / RESULT_FILE).exists() else ():
        file = _predictions_file(segmenter.name)
        if (folder / file).resolve() != segmenter.label_files:
            files.append(file.as_posix())
    destination = guard.OutputFolder(folder, unrecorded=files)
    destination.check(fixed)
    return destination, files


def save_result(result: Result, folder: str | Path) -> None:
    """Write a result. An earlier one there is replaced whole or not at all."""
    folder = Path(folder).expanduser().resolve()
    destination, earlier = check_destination(folder)
    inputs = {segmenter.label_files for segmenter in result.segmenters}
    stale = [file for file in earlier if inputs.isdisjoint([folder / file, (folder / file).parent])]
    header = _Header(
        dataset=result.dataset, setup=result.setup, rule=result.rule, segmenters=result.segmenters
    )
    with destination.replacing(remove=stale) as staged:
        atomic_write(staged / RESULT_FILE, to_json(header, partial(paths.encode, folder)))
        for name in _TABLES:
            atomic_write(staged / f"{name}.csv", format_records(getattr(result, name), "csv"))
        for name, predictions in result.predictions.items():
            atomic_write(staged / _predictions_file(name), format_table(predictions))


def load_result(folder: str | Path) -> Result:
    """Read a folder that `run --out` wrote."""
    folder = Path(folder).expanduser()
    folder = folder.parent if folder.name == RESULT_FILE else folder
    recover(folder)
    if not (folder / RESULT_FILE).is_file():
        raise InputError(
            f"{folder} is not a result folder: it has no {RESULT_FILE}. "
            "Give the folder that `breathbench run --out` wrote."
        )
    header = _read_header(folder)
    names = [segmenter.name for segmenter in header.segmenters]
    try:
        tables = {name: _read_table(folder / f"{name}.csv") for name in _TABLES}
        ids = tables["recordings"]["recording"].tolist()
        for name, copies in (("counts", len(names)), ("all_speech", 1)):
            if tables[name]["recording"].tolist() != ids * (
                tables["counts"]["label"].nunique() * copies
            ):
                raise ValueError(f"{name}.csv does not have each recording's rows, in order")
        predictions = {n: _read_predictions(folder / _predictions_file(n), ids) for n in names}
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{folder} is damaged ({error}). Restore it or run it again.") from error
    return Result(
        dataset=header.dataset,
        setup=header.setup,
        rule=header.rule,
        segmenters=header.segmenters,
        predictions=predictions,
        **tables,
    )


def file_name(name: str) -> str:
    """A name that any file system takes, and that differs for different names."""
    safe = re.sub(r"[^a-z0-9_=.,-]+", "-", name.lower()).strip(".-")[:80]
    return safe if safe == name else f"{safe}-{digest(name)[:6]}"


def _predictions_file(segmenter: str) -> Path:
    return Path("predictions", f"{file_name(segmenter)}.csv")


def _read_header(folder: Path) -> _Header:
    decode = partial(paths.decode, folder)
    header = read_versioned(folder / RESULT_FILE, _Header, FORMAT, lambda _, value: decode(value))
    segmenters = [
        replace(
            segmenter,
            given={key: decode(value) for key, value in segmenter.given.items()},
            parameters={key: decode(value) for key, value in segmenter.parameters.items()},
        )
        for segmenter in header.segmenters
    ]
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
    for column in table.columns.intersection(list(_TEXT)):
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
