"""Drawing excerpts."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")


class Pool(Generic[T]):
    """Recordings, each drawn in proportion to its number of frames."""

    def __init__(self, recordings: Sequence[T], lengths: Sequence[int]) -> None:
        self._recordings, self._lengths = recordings, lengths
        self._ends = np.cumsum(lengths)
        self.frames = int(self._ends[-1])

    def draw(self, random: np.random.Generator, frames: int) -> tuple[T, int]:
        """A recording and an excerpt's first frame. Its two ends get their share of excerpts."""
        index = int(self._ends.searchsorted(random.integers(self.frames), "right"))
        spare = max(self._lengths[index] - frames, 0)
        start = int(random.integers(-frames // 2, spare + frames // 2 + 1))
        return self._recordings[index], min(max(start, 0), spare)
