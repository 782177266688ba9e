"""Long recordings as batches of overlapping windows, which is faster and needs little memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from breathbench_plugins.neural.spectrum import HOP, Frames

# Seconds at each inner edge of a window that the published network hears but does not label.
CONTEXT = 1.0

# Windows at once. More are slower, because they leave the processor's cache.
_BATCH = 6


def in_windows(
    network: Callable[[Frames], Frames],
    chunks: Iterable[Frames],
    window: float | None,
    context: float,
) -> Frames:
    """The network's output for every frame of the consecutive `chunks`. Lengths are in seconds."""
    if window is None:
        whole: Frames = network(np.concatenate(list(chunks))[None])[0]
        return whole
    windows = _windows(chunks, round(window / HOP), round(context / HOP))
    outputs: list[Frames] = []
    while batch := list(islice(windows, _BATCH)):
        inputs, kept = zip(*batch, strict=True)
        outputs += [rows[keep] for rows, keep in zip(network(np.stack(inputs)), kept, strict=True)]
    return np.concatenate(outputs)


def _windows(chunks: Iterable[Frames], length: int, context: int) -> Iterator[tuple[Frames, slice]]:
    """Windows of one length, each with the part that it labels. The last ends with the audio."""
    chunks = iter(chunks)
    held, start, labelled = next(chunks), 0, 0
    while True:
        if len(held) > start + length:
            yield held[start : start + length], slice(labelled - start, length - context)
            held, start, labelled = held[start:], length - 2 * context, length - context
        elif (chunk := next(chunks, None)) is not None:
            held = np.concatenate([held, chunk])
        else:
            yield held[-length:], slice(labelled - len(held), None)
            return
