"""Long recordings as batches of overlapping windows, which is faster and needs little memory."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from breathbench_plugins.common.stream import windows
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
    parts = windows(chunks, round(window / HOP), round(context / HOP))
    outputs: list[Frames] = []
    while batch := list(islice(parts, _BATCH)):
        inputs, kept = zip(*batch, strict=True)
        outputs += [rows[keep] for rows, keep in zip(network(np.stack(inputs)), kept, strict=True)]
    return np.concatenate(outputs)
