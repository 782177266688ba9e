"""A board. It holds only what is fit to publish, so no format can leak more."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from breathbench.core.errors import listing, unknown
from breathbench.reports.plotting import Picture
from breathbench.reports.tables import Cell, score_cell
from breathbench.results.caveats import Caveats
from breathbench.results.result import DatasetInfo
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import METRICS
from breathbench.scoring.rule import Rule

ALL_SPEECH = "(all speech)"
GUIDED = "\N{DAGGER}"

Records = dict[Hashable, dict[Hashable, Any]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Board:
    """Segmenters that were scored on the same recordings by the same rule.

    `figures` has a row for each segmenter, label and metric: value, low and high (the 95% interval,
    in the metric's unit), the event counts, and the segmenter's rank, best_rank and worst_rank.
    "(all speech)" is last and unranked. `p_values` has the paired test of each two segmenters,
    corrected for the number of pairs.
    """

    figures: pd.DataFrame
    p_values: pd.DataFrame
    # segmenter minus other, for each label and metric: value, low, high and the plain p_value.
    differences: pd.DataFrame
    # segmenter, label, threshold, precision, recall, average_precision
    precision_recall: pd.DataFrame
    # Best first: segmenter, summary, training_data, settings_chosen_on, parameters, versions,
    # tuning, tuned_over, tuned_settings, speed (multiples of real time).
    segmenters: pd.DataFrame
    # Without its location.
    dataset: DatasetInfo
    caveats: Caveats
    rule: Rule
    recordings: int
    seconds: float
    # Those that are named, and the recordings of none of them.
    speakers: int
    without_speaker: int
    # The labels that have scores, and what the ranks go by.
    labels: list[str]
    label: str
    metric: str
    # A class of which there is no event here, so that nothing is ranked.
    absent: str
    seed: int
    # How it differs from an earlier board of a dataset with its name.
    apart: str = ""
    # Its predictions were scored again.
    verified: bool = False
    # With `by`: the column, and a board for each of its values, which has that value as `group`.
    by: str = ""
    group: str = ""
    groups: list["Board"] = field(default_factory=list)
    # PNG spectrograms, each with a `caption`, only if they were asked for.
    pictures: list[Picture] = field(default_factory=list)

    def __repr__(self) -> str:
        title = self.caveats.heading(f"Board by {self.label} {self.metric}")
        return f"<{title}: {listing(name + self.caveats.marks(name) for name in self.names)}>"

    @property
    def names(self) -> list[str]:
        """Best first."""
        return list(self.segmenters["segmenter"])

    @property
    def ranked_by(self) -> str:
        return METRICS[self.metric].title(self.label)

    def compare(self, segmenter: str, other: str) -> pd.DataFrame:
        """The first minus the second, with its 95% interval, for each label and metric."""
        for name in {segmenter, other}.difference(self.names):
            raise unknown("segmenter", name, self.names, f" on the board of {self.caveats.data}")
        rows = self.differences
        chosen = (rows["segmenter"] == segmenter) & (rows["other"] == other)
        return rows[chosen].reset_index(drop=True)

    @cached_property
    def records(self) -> Records:
        """The rows of `figures`, by segmenter, label and metric."""
        return self.figures.set_index(["segmenter", "label", "metric"]).to_dict("index")

    def cell(self, name: str, label: str = "", metric: str = "", *, interval: bool = True) -> Cell:
        """A figure: by default the ranked one."""
        record = self.records[name, label or self.label, metric or self.metric]
        return score_cell(record, interval=interval)

    @cached_property
    def leads(self) -> Records:
        """The `differences` in the ranked figure, by segmenter and other."""
        rows = self.differences
        rows = rows[(rows["label"] == self.label) & (rows["metric"] == self.metric)]
        return rows.set_index(["segmenter", "other"]).to_dict("index")

    @cached_property
    def ties(self) -> dict[str, list[str]]:
        """For each ranked segmenter, those that the test cannot separate from it."""
        tied, ranked = self.p_values > ALPHA, self.figures.dropna(subset="rank")["segmenter"]
        return {name: list(tied.index[tied[name]]) for name in ranked.unique()}

    @cached_property
    def guided(self) -> list[str]:
        """The segmenters that name this dataset among the data that chose their settings."""
        named = re.compile(rf"(?<![\w-]){re.escape(self.dataset.name)}(?![\w-])", re.IGNORECASE)
        chosen_on = zip(self.names, self.segmenters["settings_chosen_on"], strict=True)
        return [name for name, data in chosen_on if named.search(data)]

    def marks(self, name: str) -> str:
        return self.caveats.marks(name) + (GUIDED if name in self.guided else "")
