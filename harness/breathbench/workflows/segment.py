"""Cutting recordings that have no reference."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soxr

from breathbench.audio import SAMPLE_RATE, Samples, stream_audio
from breathbench.core.errors import InputError, unknown
from breathbench.core.messages import note
from breathbench.core.parameters import values_of
from breathbench.core.segmenter import Segmenter, TrainableSegmenter
from breathbench.core.segments import Segment
from breathbench.dataset.discovery import find_audio
from breathbench.dataset.training_data import read_model
from breathbench.execution.code_identity import environment, identify
from breathbench.execution.devices import checked_device
from breathbench.execution.entries import single
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import LOADED, Job
from breathbench.execution.predicting import predict_all, vet
from breathbench.execution.prediction import Prediction, apply
from breathbench.execution.workers import Workers
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import file_digest
from breathbench.labels.writing import FORMATS, format_labels
from breathbench.plugins.registry import Registry, plugin_context

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

SUMMARY_FILE = "summary.csv"


@dataclass(frozen=True)
class Segmented:
    """One recording of a batch. Its prediction has an `error` if it was not cut or not saved."""

    id: str
    audio: Path
    prediction: Prediction
    # A hash of the audio file.
    fingerprint: str = ""

    def format(self, format: str) -> str:
        found = self.prediction
        return format_labels(
            found.segments,
            format,
            recording=self.id,
            duration=found.duration,
            confidences=found.confidences,
        )


def segment(
    audio: str | Path | ArrayLike,
    segmenter: str | Segmenter | None = None,
    *,
    sample_rate: int = SAMPLE_RATE,
    plugins: Iterable[str | Path] = (),
    device: str = "cpu",
) -> list[Segment]:
    """Cut one audio file, or mono samples at `sample_rate`, in this process.

    To load a model once for many calls, pass what `create_segmenter` returns.
    """
    if not isinstance(segmenter, Segmenter):
        segmenter = single(segmenter, Registry(plugins))
    if getattr(segmenter, LOADED, None) != (settings := (device, values_of(segmenter))):
        _check_model(segmenter)
        with plugin_context(type(segmenter)):
            segmenter.load(checked_device(device))
        setattr(segmenter, LOADED, settings)
    if isinstance(audio, str | Path):
        return apply(segmenter, stream_audio(audio, segmenter.sample_rate), None).segments
    return apply(segmenter, [_resampled(audio, sample_rate, segmenter.sample_rate)], None).segments


def segment_files(
    paths: str | Path | Iterable[str | Path],
    segmenter: str | Segmenter | None = None,
    *,
    out: str | Path | None = None,
    format: str = "audacity",
    summary: bool = False,
    pictures: bool = False,
    overwrite: bool = False,
    plugins: Iterable[str | Path] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    device: str | None = None,
    cache: bool = True,
) -> list[Segmented]:
    """Cut files and folders of audio in parallel. One that fails is reported, and the rest finish.

    `out` gets a label file for each recording, with `pictures` a spectrogram too, and with
    `summary` one table of them all.
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if pictures and not out:
        raise InputError("Pictures are files. Add --out DIR.")
    given = [Path(p).expanduser() for p in ([paths] if isinstance(paths, str | Path) else paths)]
    files = find_audio(given)
    if summary and out and format == "csv" and "summary" in map(str.lower, files):
        raise InputError(
            f"A recording's labels and the summary would both be {SUMMARY_FILE}. Rename it."
        )
    device = (device if scheduler else checked_device(device or "cpu")) or "cpu"
    with Workers(jobs, scheduler) as workers:
        if not isinstance(segmenter, Segmenter):
            segmenter = single(segmenter, Registry(plugins, partial(vet, workers, timeout)))
        _check_model(segmenter)
        job = Job.of(segmenter, identify(type(segmenter)), environment(), device, seed=0)
        folder = OutputFolder(Path(out).expanduser(), overwrite=overwrite) if out else None
        done = {}
        for item in _predicted(files, job, workers, timeout, cache):
            done[item.id] = _saved(item, folder, format, job.name if pictures else None)
            if error := done[item.id].prediction.error:
                blamed = done[item.id].prediction.bad_input
                note(error if blamed else f"{job.name} failed on {item.audio}: {error}")
    batch = [done[name] for name in files]
    if folder and summary:
        from breathbench.results.records import format_records

        table = format_records(summarise_batch(batch), "csv")
        folder.write(SUMMARY_FILE, table, [str(path.resolve()) for path in given])
    return batch


def summarise_batch(batch: Iterable[Segmented]) -> pd.DataFrame:
    """A row of `summarise` for each recording. A failed one keeps its row, with empty cells."""
    import pandas as pd

    from breathbench.scoring.summary import summarise

    rows = [
        {"recording": item.id}
        | ({} if (found := item.prediction).error else summarise(found.segments, found.duration))
        for item in batch
    ]
    return pd.DataFrame(rows, columns=["recording", *summarise([], 0)]).convert_dtypes()


def _check_model(segmenter: Segmenter) -> None:
    if isinstance(segmenter, TrainableSegmenter):
        read_model(segmenter.model_folder, segmenter.name)


def _resampled(audio: ArrayLike, rate: int, wanted: int) -> Samples:
    samples = np.asarray(audio)
    if samples.ndim != 1 or samples.dtype.kind != "f" or not np.isfinite(samples).all():
        raise InputError(
            "Samples must be one channel of finite floats from -1 to 1, "
            f"not {samples.dtype} with shape {samples.shape}."
        )
    samples = samples.astype(np.float32)
    return samples if rate == wanted else np.asarray(soxr.resample(samples, rate, wanted))


def _predicted(
    files: dict[str, Path], job: Job, workers: Workers, timeout: float | None, reuse: bool
) -> Iterator[Segmented]:
    clips: dict[str, Clip] = {}
    for name, audio in files.items():
        try:
            # By its bytes, since hashing its sound would mean decoding it twice.
            clips[name] = Clip(audio, file_digest(audio))
        except OSError as error:
            yield Segmented(name, audio, Prediction(error=str(error), bad_input=True))
    names, work = list(clips), [(clip, [job]) for clip in clips.values()]
    for index, _, prediction in predict_all(work, workers, timeout=timeout, reuse=reuse):
        clip = clips[names[index]]
        yield Segmented(names[index], clip.audio, prediction, clip.fingerprint)


def _saved(
    item: Segmented, folder: OutputFolder | None, format: str, pictured: str | None
) -> Segmented:
    if not folder or item.prediction.error:
        return item
    sources = [str(item.audio.resolve()), item.fingerprint]
    try:
        folder.write(item.id + FORMATS[format], item.format(format), sources)
        if pictured and item.prediction.duration:
            from breathbench.reports.pictures import draw_recording

            tracks = {pictured: item.prediction.segments}
            picture = draw_recording(item.audio, tracks, title=item.id)
            folder.write(f"{item.id}.png", picture, sources)
    except (InputError, OSError) as error:
        return replace(item, prediction=replace(item.prediction, error=str(error), bad_input=True))
    return item
