"""Between frames and segments, so that a plugin holds only its own idea.

Frame ``i`` is centred on ``i * hop`` seconds, as librosa's and torch's frames are by default. For
frames that start there instead, pass ``centred=False``.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from breathbench.core.segments import BREATH, CLASSES, IGNORE, SPEECH, Segment, Segmentation


def segments_from_frames(
    frames: ArrayLike,
    labels: Sequence[str | None],
    *,
    hop: float,
    duration: float,
    centred: bool = True,
    shortest: Mapping[str, float] | None = None,
) -> list[Segment]:
    """Join equal frames. Each frame is an index into `labels`, where None is background.

    `hop` and `duration` are in seconds, as is `shortest`, which gives the length below which a
    label's segments are left out.

    >>> segments_from_frames([0, 1, 1], [None, "speech"], hop=0.5, duration=1.5, centred=False)
    [Segment(start=0.5, end=1.5, label='speech')]
    """
    indices = np.asarray(frames, dtype=np.intp)
    if not indices.size:
        return []
    firsts = np.flatnonzero(np.diff(indices, prepend=indices[0] - 1))
    edges = np.round((np.append(firsts, indices.size) - 0.5 * centred) * hop, 6)
    if duration - edges[-1] < hop:  # samples that fill no frame go with the last one
        edges[-1] = duration
    return [
        Segment(start, end, label)
        for (start, end), index in zip(
            pairwise(edges.clip(0, duration).tolist()), indices[firsts], strict=True
        )
        if (label := labels[index])
        and end > start
        and round(end - start, 6) >= (shortest or {}).get(label, 0)
    ]


def segments_from_probabilities(
    probabilities: Mapping[str, ArrayLike],
    *,
    hop: float,
    duration: float,
    threshold: float = 0.5,
    centred: bool = True,
    shortest: Mapping[str, float] | None = None,
) -> Segmentation:
    """Give each frame its likeliest class, or none where that stays under `threshold`.

    Times are in seconds, as in `segments_from_frames`. The result keeps the probabilities.

    >>> list(segments_from_probabilities({"breath": [0.1, 0.9, 0.2]}, hop=0.5, duration=1.25))
    [Segment(start=0.25, end=0.75, label='breath')]
    """
    table = np.stack([np.asarray(column, dtype=float) for column in probabilities.values()])
    frames = np.where(table.max(axis=0) >= threshold, table.argmax(axis=0) + 1, 0)
    labels = [None, *probabilities]
    segments = segments_from_frames(
        frames, labels, hop=hop, duration=duration, centred=centred, shortest=shortest
    )
    offset = 0.0 if centred else hop / 2
    return Segmentation(segments, dict(zip(probabilities, table, strict=True)), hop, offset)


def gaps_as_breaths(
    speech: Iterable[tuple[float, float]], *, duration: float, edges: bool = False
) -> list[Segment]:
    """Speech intervals, in seconds, with each gap between two of them as a breath.

    `edges` adds the time before the first and after the last. Without speech there are no gaps.

    >>> gaps_as_breaths([(0.0, 1.0), (1.5, 2.0)], duration=3)[1]
    Segment(start=1.0, end=1.5, label='breath')
    """
    segments: list[Segment] = []
    reached = 0.0
    for start, end in sorted(speech):
        start, end = max(start, reached), min(end, duration)
        if end <= start:
            continue
        if start > reached and (segments or edges):
            segments.append(Segment(reached, start, BREATH))
        elif segments:
            start = segments.pop().start
        segments.append(Segment(start, end, SPEECH))
        reached = end
    if edges and segments and reached < duration:
        segments.append(Segment(reached, duration, BREATH))
    return segments


def frame_labels(
    segments: Iterable[Segment], *, hop: float, count: int
) -> dict[str, NDArray[np.bool_]]:
    """For each class and `ignore`: which of `count` frames, centred every `hop` seconds, it covers.

    >>> frame_labels([Segment(0.4, 1.1, "breath")], hop=0.5, count=4)["breath"].tolist()
    [False, True, True, False]
    """
    masks: dict[str, NDArray[Any]] = {label: np.zeros(count, bool) for label in (*CLASSES, IGNORE)}
    for start, end, label in segments:
        first, stop = (max(0, int(np.ceil(round(time / hop, 6)))) for time in (start, end))
        masks[label][first:stop] = True
    return masks
