"""Per-recording counts. They add up, so pooling, bootstrapping and drift all start from them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from breathbench.core.segments import CLASSES, IGNORE, MAIN_CLASSES, Segment
from breathbench.scoring.curves import CURVES, curve_counts
from breathbench.scoring.events import events_by_label
from breathbench.scoring.matching import Matching
from breathbench.scoring.metrics import METRICS, Count, Floats, counts_of
from breathbench.scoring.rule import Rule

OVERALL = "overall"
COLUMNS = list(dict.fromkeys(n for metric in [*METRICS.values(), *CURVES] for n in metric.counts))
_KEYS = ["segmenter", "label", "recording"]


@dataclass(frozen=True)
class Counts:
    """Each count as an array with the axes segmenter, class and recording."""

    segmenters: list[str]
    # The main classes, and then the optional ones that the reference marks.
    classes: list[str]
    # Those that the reference marks. The others have no scores.
    annotated: Collection[str]
    columns: Mapping[str, Count]

    @classmethod
    def from_table(cls, table: pd.DataFrame, annotated: Collection[str]) -> Self:
        """A count that the table lacks, because it is older, is NaN, and so are its metrics."""
        segmenters, classes = list(table["segmenter"].unique()), list(table["label"].unique())
        shape = (len(segmenters), len(classes), -1)
        table = table.reindex(columns=COLUMNS)
        columns = {name: table[name].to_numpy().reshape(shape) for name in COLUMNS}
        return cls(segmenters, classes, annotated, columns)

    def to_table(self, recordings: Sequence[str]) -> pd.DataFrame:
        """A row for each segmenter, class and recording, in that order."""
        keys = pd.MultiIndex.from_product([self.segmenters, self.classes, recordings], names=_KEYS)
        table = keys.to_frame(index=False)[["segmenter", "recording", "label"]]
        return table.join(pd.DataFrame({name: c.ravel() for name, c in self.columns.items()}))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The segmenters of all the parts, which have the same recordings, on shared classes."""
        first = parts[0]
        classes = [name for name in first.classes if all(name in part.classes for part in parts)]
        rows = [(part, [part.classes.index(name) for name in classes]) for part in parts]
        columns = {
            name: np.concatenate([part.columns[name][:, own] for part, own in rows])
            for name in first.columns
        }
        return cls(
            [s for part in parts for s in part.segmenters], classes, first.annotated, columns
        )

    def of_segmenter(self, name: str) -> Self:
        row = [self.segmenters.index(name)]
        return replace(
            self, segmenters=[name], columns={k: c[row] for k, c in self.columns.items()}
        )

    def of_recordings(self, indices: Any) -> Self:
        return replace(self, columns={name: c[..., indices] for name, c in self.columns.items()})

    @property
    def labels(self) -> list[str]:
        """The rows of a table: the main classes, `overall`, and the optional classes."""
        return [*self.classes[: self._main], OVERALL, *self.classes[self._main :]]

    @property
    def scored_labels(self) -> list[str]:
        """The labels that have scores, given what the reference marks."""
        whole = all(name in self.annotated for name in self.classes[: self._main])
        return [
            name for name in self.labels if name in self.annotated or (name == OVERALL and whole)
        ]

    def with_overall(self, values: Count, combine: Callable[..., Any] = np.mean) -> Count:
        """Turn the second axis from classes into `labels`."""
        main, optional = values[:, : self._main], values[:, self._main :]
        return np.concatenate([main, combine(main, axis=1, keepdims=True), optional], axis=1)

    def blanked(self, values: Floats) -> Floats:
        """NaN, along the second axis, for the classes that the reference does not mark."""
        values[:, [name not in self.annotated for name in self.classes]] = np.nan
        return values

    def total(self, name: str) -> Count:
        """One count over all the recordings, by segmenter and label."""
        return self.with_overall(self.columns[name].sum(axis=-1), np.sum)

    def agreeing(self, within: int) -> Count:
        """By segmenter and recording: the number of reference events, or 0 if the sides differ.

        They may differ by `within` microseconds for each event of the marked classes.
        """
        marked = [name in self.annotated for name in self.classes]
        events, reference, predicted, shared = (
            self.columns[name][:, marked].sum(axis=1)
            for name in ("reference_events", "reference_us", "predicted_us", "shared_us")
        )
        return np.where(reference + predicted - 2 * shared <= within * events, events, 0)

    @property
    def _main(self) -> int:
        return sum(name in MAIN_CLASSES for name in self.classes)


def count(
    references: Mapping[str, Iterable[Segment]],
    predictions: Mapping[str, Iterable[Segment]],
    rule: Rule,
    segmenter: str,
    annotated: Collection[str] = (),
    *,
    curves: bool = False,
) -> Counts:
    """One segmenter's counts. `annotated` adds classes of which the references have no event."""
    marked = events_by_label(references, rule.keep_touching)
    found = events_by_label({name: predictions[name] for name in references}, rule.keep_touching)
    reference, predicted = (
        {label: side[label].scored(marked[IGNORE]) for label in CLASSES} for side in (marked, found)
    )
    annotated = [c for c in CLASSES if c in annotated or reference[c].starts.size]
    classes = list(dict.fromkeys([*MAIN_CLASSES, *annotated]))
    rows = []
    for label in classes:
        matching = Matching(reference[label], predicted[label], rule, len(references))
        row = counts_of(matching)
        if curves:
            row |= curve_counts(matching, [predicted[c] for c in MAIN_CLASSES if c != label])
        rows.append(row)
    columns = {name: np.array([[row[name] for row in rows]]) for name in rows[0]}
    return Counts([segmenter], classes, annotated, columns)
