"""Tables of measures for each recording and each event of a dataset, and clips of the events."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from math import isnan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Unpack

from breathbench.audio.audibility import noise_warning, note_noise
from breathbench.core.errors import InputError, PluginError, by_reason, listing, refuse_misspelt
from breathbench.core.messages import note, progress
from breathbench.core.segmenter import Segmenter, require_model
from breathbench.core.segments import CLASSES, COUGH, MAIN_CLASSES
from breathbench.dataset.loading import load_dataset
from breathbench.dataset.model import Card, Dataset, Recording
from breathbench.dataset.review_record import with_reviewers
from breathbench.dataset.training_data import read_model
from breathbench.execution import in_worker
from breathbench.execution.jobs import Job
from breathbench.execution.options import ExecutionOptions, execution_options
from breathbench.execution.pool import Pool
from breathbench.execution.selection import Selection
from breathbench.files.escaping import to_cell
from breathbench.files.guard import OutputFolder, check_destination
from breathbench.files.storage import atomic_write, to_json
from breathbench.files.text import MEASURES_FILE
from breathbench.plugins.worker import Worker, shared_worker
from breathbench.scoring.summary import summarise, unmarked_measures
from breathbench.study.recording import EVENT_VALUES, Measured, clip_name, measure_recording

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
_TABLES = ("recordings.csv", "events.csv")
_NEGATIVE_NUMBER = re.compile(r"-\d*[.,]?\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Measures:
    """What `measure` found. `recordings` and `events` are its two tables, as pandas frames."""

    dataset: Dataset = field(repr=False)
    # The segmenter whose labels were measured, or None for the dataset's own.
    segmenter: str | None
    # By recording, why the segmenter gave nothing.
    failures: dict[str, str]
    _measured: dict[str, Measured] = field(repr=False)
    _clips: bool

    @property
    def labelled_by(self) -> str:
        own = self.dataset.card.labelled_by or "not stated"
        return f"model-labelled by {self.segmenter}" if self.segmenter else own

    @property
    def recordings(self) -> pd.DataFrame:
        return _frame(self._recording_rows())

    @property
    def events(self) -> pd.DataFrame:
        return _frame(self._event_rows())

    def _recording_rows(self) -> Iterator[list[object]]:
        numbers = [*summarise([], 0), "snr_db", "clipped_share"]
        ours = ["recording", *numbers, "warning", "labelled_by"]
        theirs = list(dict.fromkeys(chain(*map(_manifest_row, self.dataset.recordings))))
        yield [*ours, *_renamed(theirs, ours)]
        blank = unmarked_measures(CLASSES if self.segmenter else (*self.dataset.annotated, COUGH))
        for recording in self.dataset.recordings:
            values: dict[str, float | None] = {"duration_s": recording.duration}
            source = ""
            if found := self._measured.get(recording.id):
                values, source = found.summary, self.labelled_by
                if recording.review and not self.segmenter:
                    source = with_reviewers(Card(), [recording.review], 1).labelled_by
                warning = noise_warning(values["snr_db"])
            else:
                warning = f"not measured: {self.failures.get(recording.id, 'no reviewed labels')}"
            cells = [None if name in blank else values.get(name) for name in numbers]
            yield [
                recording.id,
                *cells,
                warning,
                source,
                *map(_manifest_row(recording).get, theirs),
            ]

    def _event_rows(self) -> Iterator[list[object]]:
        yield ["recording", "start", "end", "label", *EVENT_VALUES, *["clip"] * self._clips]
        for id, (_, labels, values) in sorted(self._measured.items()):
            for index, (start, end, *rest) in enumerate(values.tolist()):
                clip = [clip_name(id, index, labels[index])] * self._clips
                yield [id, start, end, labels[index], *rest, *clip]


def measure(
    dataset: Dataset | str | Path,
    segmenter: str | Segmenter | None = None,
    *,
    out: str | Path | None = None,
    clips: bool = False,
    overwrite: bool = False,
    **keywords: Unpack[ExecutionOptions],
) -> Measures:
    """Measure each recording and each event, from the dataset's labels or else a segmenter's.

    A dataset without any labels gets the default segmenter's. Time that the dataset labels `ignore`
    is left out either way. `out` gets the tables as `recordings.csv` and `events.csv` and, with
    `clips`, WAV files of the events, which hold people's voices. Column names end in their units.
    Of the execution options, `plugins`, `jobs`, `timeout` and `device` apply.

    >>> measures = measure("demo")
    >>> len(measures.recordings), list(measures.events.columns[:4])
    (21, ['recording', 'start', 'end', 'label'])
    """
    refuse_misspelt(keywords, ExecutionOptions)
    options = execution_options(keywords)
    if out is None:
        if clips:
            raise InputError("Clips are files. Give `out` a folder for them.")
        with TemporaryDirectory() as scratch:
            return _measure(dataset, segmenter, Path(scratch), False, options)
    check_destination(out := Path(out).expanduser().absolute(), MEASURES_FILE, "measures")
    folder = OutputFolder(out, overwrite=overwrite)
    folder.check(_TABLES)
    with folder.replacing(remove=folder.recorded) as staging:
        found = _measure(dataset, segmenter, staging, clips, options)
        for name, rows in zip(_TABLES, (found._recording_rows(), found._event_rows()), strict=True):
            with (staging / name).open("w", encoding="utf-8", errors="replace", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)
        card = found.dataset.card
        record = {"format": FORMAT, "dataset": found.dataset.name, "labelled_by": found.labelled_by}
        record |= {"synthetic": card.synthetic, "spliced": card.spliced}
        atomic_write(staging / MEASURES_FILE, to_json(record, repr))
    if clips:
        note(f"The clips in {out / 'clips'} are people's voices. Guard them like the recordings.")
    return found


def _measure(
    source: Dataset | str | Path,
    segmenter: str | Segmenter | None,
    folder: Path,
    clips: bool,
    options: ExecutionOptions,
) -> Measures:
    job: Job | None = None

    def work(worker: Worker, recording: Recording) -> Measured | str:
        try:
            if job:
                worker.prepare(in_worker.load, job, job.key)
            arguments = recording, job, folder, clips
            return worker.call(measure_recording, *arguments, timeout=worker.timeout)
        except PluginError as error:
            return f"{job.segmenter if job else 'measuring'} {error}"

    with (
        shared_worker(options["timeout"]) as worker,
        closing(Pool(worker, options["jobs"])) as pool,
    ):
        # Even a draft says which time to ignore.
        dataset = (
            source if isinstance(source, Dataset) else load_dataset(source, drafts=bool(segmenter))
        )
        if segmenter or not dataset.annotated:
            job = Selection(worker, options).one(segmenter)
            if job.trainable:
                read_model(require_model(job.model, job.segmenter), job.segmenter)
            if not segmenter:
                note(f"{dataset.name} marks no sounds, so the measures are of {job.name}'s labels.")
        todo = [r for r in dataset.recordings if job or r.labelled]
        done = {r.id: x for r, x in progress(pool.map(work, todo), "Measuring", len(todo))}
    measured = {id: found for id, found in done.items() if isinstance(found, Measured)}
    failures = {id: found for id, found in sorted(done.items()) if isinstance(found, str)}
    for line in by_reason(failures):
        note(f"Failed on {line}")
    note_noise({id: found.summary["snr_db"] for id, found in measured.items()})
    if job:
        return Measures(dataset, job.name, failures, measured, clips)
    if unlabelled := [r.id for r in dataset.recordings if not r.labelled]:
        note(f"Not measured: {listing(unlabelled)}. Label them, or give a segmenter with -s.")
    for label in set(MAIN_CLASSES).difference(dataset.annotated):
        note(
            f"{dataset.name} marks no {label}, so the measures that need it are empty. "
            f'If there truly is none, put annotated = ["{label}"] in dataset.toml.'
        )
    return Measures(dataset, None, failures, measured, clips)


def _manifest_row(recording: Recording) -> dict[str, str]:
    """With a speaker or a split that came from the file's name or folder."""
    derived = {"speaker": recording.speaker, "split": recording.split}
    row = dict(recording.columns)
    return row | {name: value for name, value in derived.items() if value and not row.get(name)}


def _renamed(theirs: list[str], ours: list[str]) -> Iterator[str]:
    """The manifest's columns, with a prefix on any that has one of our names."""
    taken = {name.casefold() for name in (*ours, *theirs)}
    for name in theirs:
        if name.casefold() in ours:
            while name.casefold() in taken:
                name = f"manifest_{name}"
            taken.add(name.casefold())
        yield name


def _cell(value: object) -> object:
    """A manifest's negative numbers, such as z-scores, are no formulas and must stay numbers."""
    if isinstance(value, str):
        return value if _NEGATIVE_NUMBER.fullmatch(value) else to_cell(value)
    return None if isinstance(value, float) and isnan(value) else value


def _frame(rows: Iterable[list[object]]) -> pd.DataFrame:
    import pandas as pd

    header, *body = rows
    return pd.DataFrame(body, columns=header)
