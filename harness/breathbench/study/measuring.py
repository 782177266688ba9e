"""Tables of measures for each recording and each event of a dataset, and clips of the events."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Unpack

from breathbench.audio.audibility import noise_warning, note_noise
from breathbench.core.errors import InputError, PluginError, by_reason, listing
from breathbench.core.functions import SegmenterLike
from breathbench.core.messages import note
from breathbench.core.segments import CLASSES, COUGH, MAIN_CLASSES
from breathbench.dataset.dataset import Card, Dataset, Recording
from breathbench.dataset.loading import as_dataset
from breathbench.dataset.review_record import with_reviewers
from breathbench.execution import in_worker
from breathbench.execution.jobs import Job
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import Pool, open_pool
from breathbench.execution.selection import Selection
from breathbench.files.escaping import from_cell
from breathbench.files.guard import OutputFolder, check_destination
from breathbench.files.storage import atomic_write, to_json
from breathbench.files.text import MEASURES_FILE
from breathbench.files.transaction import folder_lock, remove_staging_folders
from breathbench.plugins.worker import Worker
from breathbench.scoring.summary import summarise, unmarked_measures
from breathbench.study.recording import EVENT_COLUMNS, Summary, measure_recording
from breathbench.study.spreadsheet import write_csv

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
_RECORDINGS, _EVENTS = "recordings.csv", "events.csv"


@dataclass(frozen=True, repr=False)
class Measures:
    """What `measure` found. `recordings` and `events` are its two tables, as pandas frames."""

    # Who or what made the labels.
    labelled_by: str
    # By recording, why the segmenter gave nothing.
    failures: dict[str, str]
    _rows: list[list[object]]
    # A corpus's events need not fit in memory, so their file is read only on request.
    _events: Path | bytes = field(compare=False)

    @cached_property
    def recordings(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self._rows[1:], columns=self._rows[0])

    @cached_property
    def events(self) -> pd.DataFrame:
        import pandas as pd

        file = self._events if isinstance(self._events, Path) else BytesIO(self._events)
        # A recording can be called NA.
        return pd.read_csv(
            file, converters={"recording": from_cell}, keep_default_na=False, na_values=[""]
        )

    def __repr__(self) -> str:
        warned = self.recordings["warning"].astype(bool).sum()
        return (
            f"Measures of {len(self.recordings)} recordings, {warned} with a warning. "
            f"Labels: {self.labelled_by}.\nThe tables are in .recordings and .events."
        )


def measure(
    dataset: Dataset | str | Path,
    segmenter: SegmenterLike | None = None,
    *,
    out: str | Path | None = None,
    clips: bool = False,
    overwrite: bool = False,
    **keywords: Unpack[ExecutionOptions],
) -> Measures:
    """Measure each recording and each event, from the dataset's labels or else a segmenter's.

    A dataset without any labels gets the default segmenter's. Time that the dataset labels `ignore`
    is left out either way. `out` gets the tables as `recordings.csv` and `events.csv` and, with
    `clips`, WAV files of the events, which hold people's voices. Times are in seconds, and other
    columns end in their units. Of the execution options, `scheduler` and `cache` do not apply.

    >>> measures = measure("demo")
    >>> len(measures.recordings), list(measures.events.columns[:4])
    (21, ['recording', 'start', 'end', 'label'])
    """
    if out is None:
        if clips:
            raise InputError("Clips are files. Give `out` a folder for them.")
        with TemporaryDirectory() as scratch, open_pool(keywords) as pool:
            found = _measure(dataset, segmenter, Path(scratch), False, pool)
            return Measures(*found, Path(scratch, _EVENTS).read_bytes())
    check_destination(out := Path(out).expanduser().absolute(), MEASURES_FILE, "measures")
    folder = OutputFolder(out, overwrite=overwrite)
    folder.check([_RECORDINGS, _EVENTS])
    with folder_lock(out / _EVENTS):
        # A run that was killed leaves its clips in a hidden folder, which would be shared unseen.
        remove_staging_folders(out)
        # The workers stop first, so that none still writes when a failure clears the folder.
        with folder.replacing(remove=folder.recorded) as staging, open_pool(keywords) as pool:
            found = _measure(dataset, segmenter, staging, clips, pool)
    # An earlier run's empty folders can be named after people who have left the study.
    for place in sorted(out.glob("clips/**/"), reverse=True):
        with suppress(OSError):
            place.rmdir()
    if clips:
        note(f"The clips in {out / 'clips'} are people's voices. Guard them like the recordings.")
    return Measures(*found, out / _EVENTS)


def _measure(
    source: Dataset | str | Path,
    segmenter: SegmenterLike | None,
    folder: Path,
    clips: bool,
    pool: Pool,
) -> tuple[str, dict[str, str], list[list[object]]]:
    """Write every file into `folder`. Returns the first fields of `Measures`."""
    # Even a draft says which time to ignore.
    dataset = as_dataset(source, drafts=bool(segmenter))
    job = _job(dataset, segmenter, pool)
    todo = [r for r in dataset.recordings if job or r.labelled]
    with TemporaryDirectory(dir=folder) as scratch:
        parts = {r.id: Path(scratch, str(index)) for index, r in enumerate(todo)}

        def work(worker: Worker, recording: Recording) -> Summary | str:
            if job:
                worker.prepare(in_worker.load, job, job.key)
            arguments = recording, job, parts[recording.id], folder if clips else None
            try:
                return worker.call(measure_recording, *arguments, timeout=worker.timeout)
            except PluginError as error:
                return f"{job.segmenter if job else 'measuring'} {error}"

        done = {r.id: x for r, x in pool.map(work, todo, "Measuring")}
        failures = {id: found for id, found in sorted(done.items()) if isinstance(found, str)}
        summaries = {id: found for id, found in done.items() if not isinstance(found, str)}
        if failures and not summaries:
            raise PluginError(f"Nothing was measured. Failed on {by_reason(failures)[0]}")
        header = [*EVENT_COLUMNS, *["clip"] * clips]
        in_order = [part for id, part in parts.items() if id in summaries]
        write_csv(folder / _EVENTS, [header], then=in_order, texts=parts)
    for line in by_reason(failures):
        note(f"Failed on {line}")
    note_noise({id: summary["snr_db"] for id, summary in summaries.items()})

    card = dataset.card
    credit = f"model-labelled by {job.name}" if job else card.labelled_by or "not stated"
    rows = list(_rows(dataset, summaries, failures, credit, bool(job)))
    write_csv(folder / _RECORDINGS, rows, texts=map(str, chain(*rows)))
    record: dict[str, Any] = {"format": FORMAT, "dataset": dataset.name, "labelled_by": credit}
    record |= {"synthetic": card.synthetic, "spliced": card.spliced}
    record |= {"parameters": job.parameters, "weights": job.weights} if job else {}
    atomic_write(folder / MEASURES_FILE, to_json(record, lambda path: path.name))
    return credit, failures, rows


def _job(dataset: Dataset, segmenter: SegmenterLike | None, pool: Pool) -> Job | None:
    """The segmenter's, or None if the dataset's own labels serve. Notes say what those lack."""
    if segmenter or not dataset.annotated:
        job = Selection(pool).one(segmenter)
        if not segmenter:
            note(f"{dataset.name} marks no sounds, so the measures are of {job.name}'s labels.")
        return job
    if unlabelled := [r.id for r in dataset.recordings if not r.labelled]:
        note(f"Not measured: {listing(unlabelled)}. Label them, or give a segmenter with -s.")
    for label in set(MAIN_CLASSES).difference(dataset.annotated):
        note(
            f"{dataset.name} marks no {label}, so the measures that need it are empty. "
            f'If there truly is none, put annotated = ["{label}"] in dataset.toml.'
        )
    return None


def _rows(
    dataset: Dataset,
    summaries: dict[str, Summary],
    failures: dict[str, str],
    credit: str,
    segmented: bool,
) -> Iterator[list[object]]:
    """The header of `recordings.csv`, and a row for each recording, measured or not."""
    numbers = [*summarise([], 0), "snr_db", "clipped_share"]
    ours = ["recording", *numbers, "warning", "labelled_by"]
    theirs = list(dict.fromkeys(chain(*map(_manifest_row, dataset.recordings))))
    yield [*ours, *_renamed(theirs, ours)]
    blank = unmarked_measures(CLASSES if segmented else (*dataset.annotated, COUGH))
    for recording in dataset.recordings:
        if values := summaries.get(recording.id):
            warning, source = noise_warning(values["snr_db"]), credit
            if recording.review and not segmented:
                source = with_reviewers(Card(), [recording.review], 1).labelled_by
        else:
            values, source = {"duration_s": recording.duration}, ""
            warning = f"not measured: {failures.get(recording.id, 'no reviewed labels')}"
        cells = [None if name in blank else values.get(name) for name in numbers]
        yield [recording.id, *cells, warning, source, *map(_manifest_row(recording).get, theirs)]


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
