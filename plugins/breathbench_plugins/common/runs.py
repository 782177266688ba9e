"""Dropping short runs and filling short gaps in a mask of frames."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def without_short(mask: Mask, frames: float) -> Mask:
    """The mask without its runs of fewer than `frames` frames."""
    edges = np.flatnonzero(np.diff(mask, prepend=~mask[:1], append=~mask[-1:]))
    lengths = np.diff(edges)
    return mask & np.repeat(lengths >= round(frames, 6), lengths)


def bridged(mask: Mask, frames: float) -> Mask:
    """The mask with its inner gaps of fewer than `frames` frames filled."""
    inside = np.logical_or.accumulate(mask) & np.logical_or.accumulate(mask[::-1])[::-1]
    return inside & ~without_short(~mask, frames)
