"""A recording's spectrogram, with lanes of segments beneath it."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from matplotlib import mlab
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from breathbench.audio import SAMPLE_RATE, Channel
from breathbench.audio.probing import probe_audio
from breathbench.audio.reading import stream_audio
from breathbench.core.errors import InputError
from breathbench.core.segments import IGNORE, SOUND_CLASSES, SPEECH, Segment, SoundClass
from breathbench.reports.plotting import Picture, drawing, printable, saved

_WINDOW, _HOP = 400, 160
_MOST_COLUMNS = 2000
# Wide, because a breath can be 50 dB below the speech around it.
_RANGE_DB = 85
# From tallest to shortest in a lane, so that sounds show in grey, and behind speech.
_SOUNDS = sorted(SOUND_CLASSES, key=lambda sound: sound.name == SPEECH)
_STYLES = [
    *zip(_SOUNDS, np.linspace(0.8, 0.45, len(_SOUNDS)), strict=True),
    (SoundClass(IGNORE, "#bbbbbb", optional=True), 0.2),
]


@drawing()
def draw_recording(
    audio: Path,
    tracks: Mapping[str, Sequence[Segment]],
    *,
    title: str,
    start: float = 0,
    end: float | None = None,
    channel: Channel | None = None,
) -> Picture:
    """A PNG of the audio from `start` to `end` seconds, with a lane for each track."""
    duration = probe_audio(audio, channel).duration
    stop = duration if end is None else min(end, duration)
    if not 0 <= start < duration or not (end is None or start < end):
        raise InputError(
            f"The recording lasts {duration:g} s. Give a start within it, and a later end."
        )
    heights = [2.8, 0.36 * max(len(tracks), 1)]
    figure = Figure(figsize=(12, sum(heights) + 1.2), dpi=110, layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=heights)
    decibels, edges = spectrogram(audio, start, stop, channel)
    loudest = max(float(decibels.max()), -31)  # silence stays blank
    above.imshow(
        decibels.T,
        origin="lower",
        aspect="auto",
        cmap="magma",
        extent=(*edges, 0, SAMPLE_RATE / 2000),
        vmin=loudest - _RANGE_DB,
        vmax=loudest,
    )
    above.set(ylabel="Frequency (kHz)", xlim=(start, stop))
    above.set_title(_wrapped(title, 110), loc="left")
    _draw_lanes(below, tracks, start, stop)
    return saved(figure, "png")


def spectrogram(
    audio: Path, start: float, end: float, channel: Channel | None = None
) -> tuple[NDArray[np.float64], tuple[float, float]]:
    """Decibels by time and frequency, and the times of the image's two edges.

    Frames are averaged as they are read, so the size does not grow with the length.
    """
    first, length = int(start * SAMPLE_RATE), math.ceil((end - start) * SAMPLE_RATE)
    step = _HOP * math.ceil(length / _HOP / _MOST_COLUMNS)
    columns = length // step + 1
    power, frames = np.zeros((columns, _WINDOW // 2 + 1)), np.zeros((columns, 1))
    samples = silence = np.zeros(_WINDOW, np.float32)
    read = 0
    for block in chain(stream_audio(audio, channel=channel), [silence]):
        samples = np.concatenate([samples[-_WINDOW:], block])
        found = mlab.specgram(samples, _WINDOW, noverlap=_WINDOW - _HOP, scale_by_freq=False)
        spectra = np.asarray(found[0]).T
        column = (read - _WINDOW // 2 + _HOP * np.arange(len(spectra)) - first) // step
        shown = (column >= 0) & (column < columns)
        np.add.at(power, column[shown], spectra[shown])
        np.add.at(frames, column[shown], 1)
        if column[-1] >= columns:
            break
        read += len(block)
    decibels = 10 * np.log10(power / np.maximum(frames, 1) + 1e-20)
    return decibels, (first / SAMPLE_RATE, (first + columns * step) / SAMPLE_RATE)


def _draw_lanes(
    axes: Axes, tracks: Mapping[str, Sequence[Segment]], start: float, end: float
) -> None:
    legend = []
    for sound, height in _STYLES:
        label, colour = sound.name, sound.colour
        lanes = [
            [(a, b - a) for a, b, kind in segments if kind == label and a < end and b > start]
            for segments in tracks.values()
        ]
        for lane, spans in enumerate(lanes):
            axes.broken_barh(spans, (lane - height / 2, height), facecolor=colour, linewidth=0)
        if not sound.optional or any(lanes):
            legend.append(Patch(color=colour, label=label))
    axes.set_yticks(range(len(tracks)), [_wrapped(name, 30) for name in tracks])
    axes.set(xlabel="Time (s)", ylim=(max(len(tracks), 1) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0, labelsize=9)
    axes.figure.legend(handles=legend, loc="outside lower right", ncols=len(legend), frameon=False)


def _wrapped(text: str, width: int) -> str:
    lines = textwrap.wrap(text := printable(text), width)
    return "\n".join(lines if len(lines) <= 2 else [lines[0], f"…{text[1 - width :]}"])
