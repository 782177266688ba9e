"""How a segmenter's output moved. No reference is involved, so no two moves can cancel."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from breathbench.core.segments import MICROSECONDS, Segment
from breathbench.drift.config import Jitter
from breathbench.scoring.events import Integers, events_by_label, nearest

# A boundary with no counterpart this near, in microseconds, counts as having moved this far.
_REACH = 100_000


class Movement:
    """From one set of predictions to another, for the same recordings in the same order."""

    def __init__(
        self,
        old: Mapping[str, Iterable[Segment]],
        new: Mapping[str, Iterable[Segment]],
        classes: Sequence[str],
        keep_touching: bool,
    ) -> None:
        before, after = events_by_label(old, keep_touching), events_by_label(new, keep_touching)
        self._events = {label: (before[label], after[label]) for label in classes}
        self.classes, self._size = classes, len(old)

    def shift(self, label: str) -> float:
        """Mean seconds from each onset and offset to the nearest of its kind on the other side."""
        distances = np.concatenate(
            [
                nearest(times, others).clip(max=_REACH)
                for old, new in zip(*self._events[label], strict=True)
                for times, others in ((old, new), (new, old))
            ]
        )
        return float(distances.mean()) / MICROSECONDS if distances.size else 0.0

    def relabelled(self) -> Integers:
        """For each recording, the microseconds that joined or left a class."""
        pieces = [a.without(b) for pair in self._events.values() for a, b in (pair, pair[::-1])]
        totals = [np.bincount(piece.recordings, piece.lengths, self._size) for piece in pieces]
        return np.asarray(np.sum(totals, axis=0), np.int64)

    def jittered(self, jitter: Jitter) -> int:
        """The number of boundaries that moved if `jitter` allows all that happened, or else 0."""
        if any(old.starts.size != new.starts.size for old, new in self._events.values()):
            return 0
        old, new = (np.concatenate(side, None) for side in zip(*self._events.values(), strict=True))
        # Where speech ends as a breath starts, that is one boundary.
        moved = np.unique(old[old != new]).size
        few = moved <= jitter.share * np.unique(old).size
        return moved if few and (np.abs(new - old) <= jitter.seconds * MICROSECONDS).all() else 0
