"""A segmenter's output for one recording, once it has been checked."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, TypeVar

from breathbench.core.errors import PluginError
from breathbench.core.probabilities import Probabilities
from breathbench.core.segmenter import Segmenter
from breathbench.core.segments import CLASSES, Segment, Segmentation, checked_segment
from breathbench.plugins.loader import plugin_context

if TYPE_CHECKING:
    from breathbench.core.samples import Samples

T = TypeVar("T")


@dataclass(frozen=True)
class Prediction:
    segments: list[Segment] = field(default_factory=list)
    # For each segment, the mean probability of its class, where the segmenter gives probabilities.
    confidences: list[float] | None = None
    # Seconds of audio, and seconds of work.
    duration: float = 0.0
    seconds: float = 0.0
    error: str | None = None
    # Whether the error is the recording's fault.
    bad_input: bool = False
    # The recording's signal-to-noise ratio, if it has sound and was streamed, as `segment` does.
    snr_db: float | None = None
    probabilities: Probabilities | None = None


def apply(
    segmenter: Segmenter, blocks: Iterable[Samples], duration: float | None, curves: bool = False
) -> Prediction:
    """Run a loaded segmenter over audio and check what it returns."""
    with plugin_context(type(segmenter)):
        output, count, seconds = timed(lambda b: listed(segmenter.segment_blocks(b)), blocks)
    duration = count / segmenter.sample_rate if duration is None else duration
    return checked(output, duration, seconds, curves)


def timed(
    work: Callable[[Iterator[Samples]], T], blocks: Iterable[Samples]
) -> tuple[T, int, float]:
    """What `work` returns, the number of samples, and the seconds that it took beyond reading."""
    count, waited = 0, 0.0

    def counted() -> Iterator[Samples]:
        nonlocal count, waited
        asked = time.perf_counter()
        for block in blocks:
            count, waited = count + block.size, waited + time.perf_counter() - asked
            yield block
            asked = time.perf_counter()

    began, stream = time.perf_counter(), counted()
    output = work(stream)
    deque(stream, maxlen=0)  # the duration includes whatever the segmenter left unread
    return output, count, time.perf_counter() - began - waited


def listed(output: object) -> Segmentation:
    """A segmenter's output, with any generator run to its end. Its items are not yet checked."""
    if not isinstance(output, Iterable) or isinstance(output, str | bytes | dict):
        raise PluginError(f"returned {type(output).__name__}, not a list of Segment")
    if isinstance(output, Segmentation):
        return replace(output, segments=list(output))
    return Segmentation(list(output))


def checked(output: Segmentation, duration: float, seconds: float, curves: bool) -> Prediction:
    """With `curves`, it keeps the probabilities of all the frames."""
    segments = checked_segments(output, duration)
    found = Prediction(segments, _confidences(output, segments), duration, seconds)
    return replace(found, probabilities=Probabilities.of(output)) if curves else found


def checked_segments(output: Segmentation, duration: float) -> list[Segment]:
    return sorted(_checked(item, duration) for item in output)


def _confidences(output: Segmentation, segments: list[Segment]) -> list[float] | None:
    if not output.probabilities.keys() >= {segment.label for segment in segments} or not segments:
        return None
    means = []
    for start, end, label in segments:
        frames = output.probabilities[label]
        first, stop = (int((time - output.offset) / output.hop + 0.75) for time in (start, end))
        first = min(max(first, 0), len(frames) - 1)
        mean = float(frames[first : max(stop, first + 1)].mean())
        if not -1e-3 <= mean <= 1 + 1e-3:
            raise PluginError(f"returned {mean} as a probability of {label}")
        means.append(round(min(max(mean, 0.0), 1.0), 4))
    return means


def _checked(item: object, duration: float) -> Segment:
    match item:
        case (Real() as start, Real() as end, str(label)) if label in CLASSES:
            try:
                return checked_segment(float(start), float(end), str(label), duration)
            except ValueError as error:
                raise PluginError(f"returned a bad segment: {error}") from None
    labels = " or ".join(map(repr, CLASSES))
    raise PluginError(f"returned {repr(item)[:80]}, not Segment(start, end, {labels})")
