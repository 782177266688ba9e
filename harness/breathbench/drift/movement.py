"""How a segmenter's output moved between two results of the same recordings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from breathbench.core.segments import CLASSES, MICROSECONDS
from breathbench.drift.config import Jitter
from breathbench.drift.report import Mover
from breathbench.results.result import Result
from breathbench.scoring.counts import Counts
from breathbench.scoring.events import events_by_label, nearest
from breathbench.scoring.metrics import METRICS

# So that a difference exactly at its tolerance passes, and a sum's last bit is never drift.
ROUNDING = 1e-9
# A boundary with no counterpart this near, in microseconds, counts as having moved this far.
_REACH = 100_000


class Movement:
    """From the segmenter `old` of the baseline to `new` of the candidate.

    `ids` leads from the baseline's recordings, in order, to the candidate's.
    """

    def __init__(
        self, baseline: Result, old: str, candidate: Result, new: str, ids: dict[str, str]
    ) -> None:
        self._ids = list(ids)
        rows = pd.Index(candidate.recordings["recording"]).get_indexer(pd.Index(ids.values()))
        theirs = candidate.arrays.of_segmenter(new).of_recordings(rows)
        self._counts = Counts.joined([baseline.arrays.of_segmenter(old), theirs])
        apart = baseline.rule.keep_touching
        before = events_by_label({id_: baseline.predictions[old][id_] for id_ in ids}, apart)
        after = events_by_label({id_: candidate.predictions[new][ids[id_]] for id_ in ids}, apart)
        # A result from before a class existed says nothing of it, so its events are no drift.
        shared = [c for c in CLASSES if c in baseline.classes and c in candidate.classes]
        found = [c for c in CLASSES if before[c].starts.size or after[c].starts.size]
        self.uncompared = [label for label in found if label not in shared]
        self._events = {label: (before[label], after[label]) for label in shared}
        # For each recording, the microseconds that joined or left a class.
        self._relabelled = np.zeros(len(ids))
        for one, other in self._events.values():
            for piece in (one.without(other), other.without(one)):
                self._relabelled += np.bincount(piece.recordings, piece.lengths, len(ids))

    def shifts(self) -> dict[str, float]:
        """Mean seconds from each onset and offset to the nearest of its kind on the other side.

        No reference is involved, so no two moves can cancel.
        """
        shifts = {}
        for label, (old, new) in self._events.items():
            distances = np.concatenate([*map(nearest, old, new), *map(nearest, new, old)])
            if distances.size:
                shifts[label] = float(distances.clip(max=_REACH).mean()) / MICROSECONDS
        return shifts

    def jittered(self, jitter: Jitter) -> int:
        """The number of boundaries that moved if `jitter` allows all that happened, or else 0."""
        if any(old.starts.size != new.starts.size for old, new in self._events.values()):
            return 0
        old, new = (np.concatenate(side, None) for side in zip(*self._events.values(), strict=True))
        # Where speech ends as a breath starts, that is one boundary.
        moved = np.unique(old[old != new]).size
        few = moved <= jitter.share * np.unique(old).size
        return moved if few and (np.abs(new - old) <= jitter.seconds * MICROSECONDS).all() else 0

    def with_and_without_moves(self) -> Counts:
        """Two rows of counts: the candidate's as `moved`, and as `unmoved` without its moves.

        `unmoved` has the baseline's counts for each recording in which a boundary moved.
        """
        columns = {k: np.where(self._relabelled, c, c[1]) for k, c in self._counts.columns.items()}
        return replace(self._counts, segmenters=["unmoved", "moved"], columns=columns)

    def movers(self) -> list[Mover]:
        """The recordings that changed, those that changed most first."""
        counts, ids, seconds = self._counts, self._ids, self._relabelled / MICROSECONDS
        names = [(label, metric) for metric in METRICS for label in counts.classes]
        values = [counts.blanked(metric.value(counts.columns)) for metric in METRICS.values()]
        before, after = np.concatenate(values, axis=1)
        changes = np.nan_to_num(np.abs(after - before))
        largest = changes.max(axis=0)
        found = []
        for i in np.lexsort((-largest, -seconds)):
            if seconds[i] or largest[i] > ROUNDING:
                row = changes[:, i].argmax()
                label, metric = names[row]
                old, new = float(before[row, i]), float(after[row, i])
                found.append(Mover(ids[i], float(seconds[i]), label, metric, old, new))
        return found
