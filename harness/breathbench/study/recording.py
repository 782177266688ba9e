"""Measuring one recording, as a worker does it: its audio is decoded once, into a scratch file."""

import wave
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from breathbench.audio import SAMPLE_RATE
from breathbench.audio.reading import resampled, stream_audio
from breathbench.audio.snr import NoiseMeter
from breathbench.core.samples import Samples
from breathbench.core.segments import IGNORE, MAIN_CLASSES, MICROSECONDS
from breathbench.dataset.dataset import Recording
from breathbench.execution import in_worker
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import Prediction
from breathbench.files.storage import writing
from breathbench.scoring.events import Events, events_by_label
from breathbench.scoring.summary import sounds_of, summarise
from breathbench.study import acoustics
from breathbench.study.spreadsheet import write_csv

Summary: TypeAlias = dict[str, float | None]

EVENT_COLUMNS = (
    *("recording", "start", "end", "label", "duration_s", "confidence"),
    *("gap_before_s", "gap_after_s", *acoustics.COLUMNS),
)
# Lossy formats and 8 bits do not quite reach 1.
_FULL_SCALE = 0.99
_BLOCK = 1 << 16
_BYTES_IN_MEMORY = 1 << 24


class _Sound:
    """Samples in a scratch file, to be read from any time on."""

    def __init__(self, file: IO[bytes], rate: int) -> None:
        self._file, self.rate = file, rate

    def add(self, block: Samples) -> None:
        self._file.write(block.tobytes())

    def blocks(self, spans: Iterable[tuple[int, int]]) -> Iterator[Samples]:
        """The samples of each span, whose times are in microseconds."""
        for span in spans:
            first, last = (round(time * self.rate / MICROSECONDS) for time in span)
            for at in range(first, last, _BLOCK):
                self._file.seek(4 * at)
                if data := self._file.read(4 * min(_BLOCK, last - at)):
                    yield np.frombuffer(data, np.float32).copy()

    def save(self, spans: Iterable[tuple[int, int]], path: Path) -> None:
        """As 24-bit WAV, which holds 16-bit and 24-bit samples exactly."""
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file, wave.open(file, "wb") as clip:
                clip.setparams((1, 3, self.rate, 0, "NONE", ""))
                for block in self.blocks(spans):
                    whole = np.rint(block * 2**23).clip(-(2**23), 2**23 - 1).astype("<i4")
                    clip.writeframesraw(whole.view("V3,V1")["f0"].tobytes())


def measure_recording(
    recording: Recording, job: Job | None, table: Path, clips: Path | None
) -> Summary:
    """From its labels, or those of a job that is loaded.

    Its rows of `EVENT_COLUMNS` go to the file `table`, and its clips into the folder `clips`.
    """
    marked = recording.reference or ()
    ignored = events_by_label({"": marked})[IGNORE]
    whole = Events(np.array([0]), np.array([round(recording.duration * MICROSECONDS)]))
    kept = whole.without(ignored)
    with ExitStack() as stack:
        scratch = partial(SpooledTemporaryFile, _BYTES_IN_MEMORY, dir=table.parent)
        sound, original = (
            _Sound(stack.enter_context(scratch()), rate)
            for rate in (SAMPLE_RATE, recording.sample_rate)
        )
        clipped = _decode(recording, kept, sound, original if clips else None)
        found = Prediction(list(marked))
        if job:
            blocks = sound.blocks([(0, int(whole.ends[0]) + MICROSECONDS)])
            if job.sample_rate != SAMPLE_RATE:
                blocks = stream_audio(recording.audio, job.sample_rate, channel=recording.channel)
            found = in_worker.predict_blocks(job.key, blocks, job.seed, recording.duration)
        segments = [*found.segments, *(s for s in marked if s.label == IGNORE)]
        sounds = sounds_of(segments)[0]
        events = sorted((*span, label) for label in sounds for span in _spans(sounds[label]))
        values = _event_values(events, ignored, found, sound).tolist() if events else []
        rows = [
            [recording.id, start / MICROSECONDS, end / MICROSECONDS, label, *rest]
            for (start, end, label), rest in zip(events, values, strict=True)
        ]
        meter = NoiseMeter(SAMPLE_RATE)
        for block in sound.blocks(_spans(kept)):
            meter.add(block)
        if clips:
            for index, (start, end, label) in enumerate(events):
                rows[index].append(
                    name := f"clips/events/{recording.id}-{index + 1:04}-{label}.wav"
                )
                original.save([(start, end)], clips / name)
            for label in MAIN_CLASSES:
                if spans := _spans(sounds[label]):
                    original.save(spans, clips / "clips" / label / f"{recording.id}.wav")
    write_csv(table, rows)
    quality = {"snr_db": meter.snr_db, "clipped_share": clipped}
    return summarise(segments, recording.duration) | quality


def _spans(events: Events) -> list[tuple[int, int]]:
    return list(zip(events.starts.tolist(), events.ends.tolist(), strict=True))


def _decode(recording: Recording, kept: Events, sound: _Sound, original: _Sound | None) -> float:
    """Fill the sounds. Returns the share of the kept samples that are at full scale."""
    rate, clipped = recording.sample_rate, 0
    edges = np.round(np.array(list(chain(*_spans(kept)))) * rate / MICROSECONDS)

    def decoded() -> Iterator[Samples]:
        nonlocal clipped
        offset = 0
        for block in stream_audio(recording.audio, rate, channel=recording.channel):
            places = offset + np.flatnonzero(np.abs(block) >= _FULL_SCALE)
            clipped += int((np.searchsorted(edges, places, side="right") % 2).sum())
            offset += len(block)
            if original:
                original.add(block)
            yield block

    for block in resampled(decoded(), rate, SAMPLE_RATE):
        sound.add(block)
    return round(clipped / (float(np.diff(edges)[::2].sum()) or np.nan), 6)


def _event_values(
    events: list[tuple[int, int, str]], ignored: Events, found: Prediction, sound: _Sound
) -> NDArray[np.float64]:
    """A row for each event, of the columns that follow its label."""
    starts, ends, labels = map(np.array, zip(*events, strict=True))
    # Nothing is known of a gap that holds ignored time.
    stretches = np.searchsorted(ignored.starts, starts)
    gaps = np.where(np.diff(stretches), np.nan, starts[1:] - ends[:-1]) / MICROSECONDS
    confidences = np.full(len(events), np.nan)
    for label in set(labels) if found.confidences else ():
        pairs = zip(found.segments, found.confidences or (), strict=True)
        begins, chances = np.array([(s.start, c) for s, c in pairs if s.label == label]).T
        middles = (starts + ends)[labels == label] / 2 / MICROSECONDS
        confidences[labels == label] = chances[np.searchsorted(begins, middles) - 1]
    described = [acoustics.describe(sound.blocks([event[:2]])) for event in events]
    columns = [
        (ends - starts) / MICROSECONDS,
        confidences,
        [np.nan, *gaps],
        [*gaps, np.nan],
        described,
    ]
    return np.column_stack(columns).round(6)
