"""Cutting audio that arrives in blocks of any size into pieces, frames or windows of one size.

The result never depends on the blocks, and a long recording is never in memory at once.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

# Time is the first axis: samples, or a row for each frame.
Floats: TypeAlias = NDArray[np.float32]

RATE = 16_000


def pieces(blocks: Iterable[Floats], size: int, step: int) -> Iterator[Floats]:
    """`size` values every `step`, which is no more than `size`. The last is all that remains."""
    held: list[Floats] = []
    count = 0
    for block in blocks:
        for start in range(0, len(block), step):
            held.append(block[start : start + step])
            count += len(held[-1])
            if count > size:
                joined = np.concatenate(held, dtype=np.float32)
                yield joined[:size]
                held, count = [joined[step:]], count - step
    if count:
        yield np.concatenate(held, dtype=np.float32)


def frames(
    blocks: Iterable[Floats], size: int, hop: int, padding: tuple[int, int], batch: int = 256
) -> Iterator[Floats]:
    """Batches of frames of `size` samples every `hop`, with `padding` zeros before and after.

    The default batch is small enough to stay in the processor's cache.
    """
    before, after = ([np.zeros(count, np.float32)] for count in padding)
    for piece in pieces(chain(before, blocks, after), size + (batch - 1) * hop, batch * hop):
        if len(piece) >= size:
            yield sliding_window_view(piece, size)[::hop]


def windows(blocks: Iterable[Floats], size: int, context: int) -> Iterator[tuple[Floats, slice]]:
    """Overlapping windows of one size, each with the part of it to keep.

    Every value is kept once, at least `context` from an inner edge. The last window reaches back
    so as to be whole, unless it is the only one.
    """
    step = size - 2 * context
    parts = pieces(blocks, size, step)
    window, first = next(parts, None), 0
    if window is None:
        return
    for piece in parts:
        yield window, slice(first, size - context)
        missing = size - len(piece)
        window = np.concatenate([window[step - missing : step], piece]) if missing else piece
        first = missing + context
    yield window, slice(first, None)
