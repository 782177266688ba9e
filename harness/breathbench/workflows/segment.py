"""Cutting recordings that have no reference."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from breathbench.audio import SAMPLE_RATE, Channel
from breathbench.audio.audibility import noise_warning, note_noise
from breathbench.core.errors import InputError, listing, unknown
from breathbench.core.functions import SegmenterLike, function_segmenter
from breathbench.core.messages import note
from breathbench.core.parameters import refuse_training_parameters, values_of
from breathbench.core.segmenter import Segmenter, TrainableSegmenter
from breathbench.core.segments import Segment
from breathbench.core.spec import parse_spec
from breathbench.dataset.card import read_card
from breathbench.dataset.discovery import audio_path, find_audio, is_manifest
from breathbench.dataset.training_data import read_model
from breathbench.execution.dispatch import predict_all
from breathbench.execution.in_worker import Clip, checked_device
from breathbench.execution.jobs import LOADED, Job
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import Pool, open_pool
from breathbench.execution.prediction import Prediction, apply
from breathbench.execution.selection import Selection
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import file_digest
from breathbench.labels.formats import WRITTEN
from breathbench.labels.writing import format_labels
from breathbench.plugins.loader import plugin_context
from breathbench.plugins.registry import create_segmenter

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from breathbench.core.samples import Samples

SUMMARY_FILE = "summary.csv"


class Segments(list[Segment]):
    """What `segment` returns: a list of segments in order of time."""

    # For each segment, the mean probability of its class, if the segmenter gives probabilities.
    confidences: list[float] | None = None


@dataclass(frozen=True)
class Segmented:
    """One recording of a batch. Its prediction has an `error` if it was not cut or not saved."""

    id: str
    audio: Path
    prediction: Prediction
    # A hash of the audio file.
    fingerprint: str = ""
    # The segments in its label file, where someone has corrected the one that was written earlier.
    corrected: list[Segment] | None = None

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
    segmenter: SegmenterLike | None = None,
    *,
    sample_rate: int = SAMPLE_RATE,
    channel: Channel | None = None,
    plugins: Iterable[str | Path] = (),
    device: str | None = None,
) -> Segments:
    """Cut one audio file, or mono samples at `sample_rate` Hz, in this process.

    Times are in seconds. The list's `confidences` has a number from 0 to 1 for each segment, or is
    None. To load a model once for many calls, pass what `create_segmenter` returns.

    >>> from breathbench import load_dataset
    >>> found = segment(load_dataset("demo").recordings[0].audio, "threshold")
    >>> sorted({label for start, end, label in found})
    ['breath', 'speech']
    >>> segment([0.0] * 8000, lambda samples: [(0, len(samples) / 16_000, "speech")])
    [Segment(start=0.0, end=0.5, label='speech')]
    """
    if segmenter is None or isinstance(segmenter, str):
        spec, segmenter = segmenter or "", create_segmenter(segmenter, plugins)
        refuse_training_parameters(type(segmenter), parse_spec(spec)[1])
    elif not isinstance(segmenter, Segmenter):
        segmenter = function_segmenter(segmenter)
    if getattr(segmenter, LOADED, None) != (settings := (device, values_of(segmenter))):
        if isinstance(segmenter, TrainableSegmenter):
            read_model(segmenter.model_folder, segmenter.name)
        with plugin_context(type(segmenter)):
            segmenter.load(checked_device(device or "cpu"))
        setattr(segmenter, LOADED, settings)
    if isinstance(audio, str | Path):
        from breathbench.audio.reading import stream_audio

        blocks = stream_audio(Path(audio).expanduser(), segmenter.sample_rate, channel=channel)
    else:
        blocks = iter([_resampled(audio, sample_rate, segmenter.sample_rate)])
    prediction = apply(segmenter, blocks, None)
    found = Segments(prediction.segments)
    found.confidences = prediction.confidences
    return found


def segment_files(
    paths: str | Path | Iterable[str | Path],
    segmenter: SegmenterLike | None = None,
    *,
    out: str | Path | None = None,
    format: str = "audacity",
    summary: bool = False,
    pictures: bool = False,
    overwrite: bool = False,
    single: bool = False,
    channel: Channel | None = None,
    **keywords: Unpack[ExecutionOptions],
) -> list[Segmented]:
    """Cut audio files, folders, manifests or corpora by name, in parallel.

    A recording that fails is reported, and the rest finish. So is one that is too noisy.
    `out` gets a label file for each recording, with `pictures` a spectrogram too, and with
    `summary` one table of them all. A label file that someone has corrected stays as it is, and the
    summary is of its labels. `single` refuses several recordings, for output that can hold one.
    """
    if format not in WRITTEN:
        raise unknown("format", format, WRITTEN)
    if pictures and not out:
        raise InputError("Pictures are files. Add --out DIR.")
    given = [audio_path(p) for p in ([paths] if isinstance(paths, str | Path) else paths)]
    files = find_audio(given)
    if single and len(files) > 1:
        raise InputError(
            f"Each recording needs its own {format} file. Add --out DIR, or --format csv."
        )
    if len(given) == 1 and (given[0].is_dir() or is_manifest(given[0])):
        channel = channel or read_card(given[0] if given[0].is_dir() else given[0].parent).channel
    if summary and out and format == "csv" and "summary" in map(str.lower, files):
        raise InputError(
            f"A recording's labels and the summary would both be {SUMMARY_FILE}. Rename it."
        )
    done = {}
    with open_pool(keywords) as pool:
        job = Selection(pool).one(segmenter)
        folder = OutputFolder(Path(out).expanduser(), overwrite=overwrite) if out else None
        for item in _predicted(files, channel, job, pool):
            if folder and not item.prediction.error:
                item = _saved(item, folder, format, summary, job.name, pictures, channel)
            if error := item.prediction.error:
                blamed = not item.prediction.bad_input
                note(f"{job.segmenter} failed on {item.audio}: {error}" if blamed else error)
            done[item.id] = item
    batch = [done[name] for name in files]
    note_noise({item.id: item.prediction.snr_db for item in batch if not item.prediction.error})
    if folder and summary:
        from breathbench.results.records import format_records

        if corrected := [i.id + WRITTEN[format] for i in batch if i.corrected is not None]:
            note(f"Left as they are, and summarised as corrected: {listing(corrected)}.")
        table = format_records(summarise_batch(batch), "csv")
        folder.write(SUMMARY_FILE, table, [str(path.resolve()) for path in given])
    return batch


def summarise_batch(batch: Iterable[Segmented]) -> pd.DataFrame:
    """A row of `summarise` for each recording that `segment_files` returned, and any warning.

    Corrected labels take the place of the segmenter's. A failure keeps its row, with empty cells.
    """
    import pandas as pd

    from breathbench.scoring.summary import summarise

    def row(item: Segmented) -> dict[str, object]:
        if (found := item.prediction).error and item.corrected is None:
            return {}
        labels = found.segments if item.corrected is None else item.corrected
        noise = {"snr_db": found.snr_db, "warning": noise_warning(found.snr_db)}
        return {**summarise(labels, found.duration), **noise}

    rows = [{"recording": item.id} | row(item) for item in batch]
    columns = ["recording", *summarise([], 0), "snr_db", "warning"]
    return pd.DataFrame(rows, columns=columns).convert_dtypes()


def _resampled(audio: ArrayLike, rate: int, wanted: int) -> Samples:
    import numpy as np
    import soxr

    samples = np.asarray(audio)
    if samples.ndim != 1 or samples.dtype.kind != "f" or not np.isfinite(samples).all():
        raise InputError(
            "Samples must be one channel of finite floats from -1 to 1, "
            f"not {samples.dtype} with shape {samples.shape}."
        )
    samples = samples.astype(np.float32)
    return samples if rate == wanted else np.asarray(soxr.resample(samples, rate, wanted))


def _predicted(
    files: dict[str, Path], channel: Channel | None, job: Job, pool: Pool
) -> Iterator[Segmented]:
    wanted = []
    for name, audio in files.items():
        try:
            # By its bytes, since hashing its sound would mean decoding it twice.
            wanted.append((job, Clip(name, audio, file_digest(audio), channel)))
        except OSError as error:
            yield Segmented(name, audio, Prediction(error=str(error), bad_input=True))
    for _, clip, prediction in predict_all(wanted, pool):
        yield Segmented(clip.id, clip.audio, prediction, clip.fingerprint)


def _saved(
    item: Segmented,
    folder: OutputFolder,
    format: str,
    summary: bool,
    by: str,
    pictures: bool,
    channel: Channel | None,
) -> Segmented:
    """Write the labels, which are `by` that segmenter, and perhaps their picture."""
    name, sources = item.id + WRITTEN[format], [str(item.audio.resolve()), item.fingerprint]
    try:
        if folder.was_edited(name, sources):
            from breathbench.labels.reading import read_labels

            labels = read_labels(folder.folder / name, duration=item.prediction.duration)
            item = replace(item, corrected=labels)
        if item.corrected is None or not summary:
            folder.write(name, item.format(format), sources, by)
        if pictures and item.prediction.duration:
            from breathbench.reports.pictures import draw_recording

            tracks = {by: item.prediction.segments}
            if item.corrected is not None:
                tracks["corrected"] = item.corrected
            picture = draw_recording(item.audio, tracks, title=item.id, channel=channel)
            folder.write(f"{item.id}.png", picture, sources)
    except (InputError, OSError) as error:
        return replace(item, prediction=replace(item.prediction, error=str(error), bad_input=True))
    return item
