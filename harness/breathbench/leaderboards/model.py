"""A board. It holds only what is fit to publish, so no format can leak more."""

from dataclasses import dataclass, field

import pandas as pd

from breathbench.core.errors import listing, unknown
from breathbench.reports.figures import Picture
from breathbench.results.caveats import Caveats
from breathbench.scoring.rule import Rule

ALL_SPEECH = "(all speech)"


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
    # With the dataset's name, the condition, and who made the labels.
    caveats: Caveats
    description: str
    fingerprint: str
    licence: str
    citation: str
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

    def compare(self, segmenter: str, other: str) -> pd.DataFrame:
        """The first minus the second, with its 95% interval, for each label and metric."""
        for name in {segmenter, other}.difference(self.names):
            raise unknown("segmenter", name, self.names, f" on the board of {self.caveats.data}")
        rows = self.differences
        chosen = (rows["segmenter"] == segmenter) & (rows["other"] == other)
        return rows[chosen].reset_index(drop=True)
