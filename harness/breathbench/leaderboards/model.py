"""A board. It holds only what is fit to publish, so no format can leak more."""

from dataclasses import dataclass, field

import pandas as pd

from breathbench.results.caveats import Caveats
from breathbench.scoring.rule import Rule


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
    # Best first: segmenter, training_data, parameters, versions, speed (multiples of real time).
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
    seed: int
    # With `by`: the column, and a board for each of its values, which has that value as `group`.
    by: str = ""
    group: str = ""
    groups: list["Board"] = field(default_factory=list)
    # PNG spectrograms, only if they were asked for.
    pictures: list[bytes] = field(default_factory=list)
