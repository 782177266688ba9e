"""What a run found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from breathbench.audio.conditions import Condition
from breathbench.core.errors import listing
from breathbench.core.segments import CLASSES, Segment
from breathbench.labels.options import Reading
from breathbench.results.caveats import Caveats
from breathbench.scoring.counts import Counts
from breathbench.scoring.metrics import METRICS
from breathbench.scoring.precision_recall import curve_table
from breathbench.scoring.rule import Rule

FORMAT = 2


@dataclass(frozen=True, kw_only=True)
class Location:
    """Where a dataset is: under a registered name, or else in a folder or a manifest."""

    registered: str | None = None
    folder: Path | None = None
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True, kw_only=True)
class DatasetInfo:
    name: str
    location: Location
    # Covers the scored recordings' sound and labels, and the condition with its seed.
    fingerprint: str
    annotated: tuple[str, ...]
    # These are copied from the card's fields of the same names.
    description: str = ""
    synthetic: bool = False
    spliced: bool = False
    labelled_by: str = ""
    drafted_by: str = ""
    licence: str = ""
    citation: str = ""


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What was asked for, beyond the dataset, the segmenters and the rule."""

    split: str | None = None
    train: bool = False
    folds: int | None = None
    unlabelled: Location | None = None
    # Training went on from each segmenter's model.
    adapt: bool = False
    condition: Condition | None = None
    seed: int = 0
    # With tuning: the settings that each segmenter may try, and the score that chooses.
    tune: bool = False
    budget: int | None = None
    metric: str | None = None
    label: str | None = None

    @property
    def trains(self) -> bool:
        return self.train or (self.adapt if self.tune else self.folds is not None)


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """How a run chose a segmenter's settings."""

    label: str
    metric: str
    # "the dev split", or "5 folds by speaker".
    on: str
    # The number of settings, and the values that each parameter could take.
    tried: int
    ranges: dict[str, str]
    # For each fold, the values that replaced those in `parameters`.
    chosen: list[dict[str, Any]]

    def __str__(self) -> str:
        score = METRICS[self.metric].title(self.label) if self.metric in METRICS else self.metric
        return f"the best of {self.tried} settings by {score}, on {self.on}"


@dataclass(frozen=True, kw_only=True)
class SegmenterInfo:
    # As the tables show it.
    name: str
    # The first line of its docstring, and the data that it says chose its design and defaults.
    summary: str = ""
    settings_chosen_on: list[str] = field(default_factory=list)
    # The registered name and, for one that is not installed, its file.
    plugin: str | None = None
    plugin_file: Path | None = None
    # Or the label files that another program made.
    label_files: Path | None = None
    # The parameters that the user set, and all of them.
    given: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    # Hashes of the plugin's source with its helpers, and of its weights.
    code: str | None = None
    weights: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    training_data: list[str] = field(default_factory=list)
    # Recording -> what went wrong. Each is scored as an empty prediction.
    failures: dict[str, str] = field(default_factory=dict)
    # The number of recordings whose reference is this segmenter's own output.
    own_output: int = 0
    tuning: Tuning | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Header:
    """All of a result but its tables, as result.json holds it."""

    format: int = FORMAT
    dataset: DatasetInfo
    setup: Setup
    rule: Rule
    # The classes that segmenters could return when it was made.
    classes: tuple[str, ...] = CLASSES
    # Its labels have ignored time, and it was scored before slivers beside that were dropped.
    kept_slivers: bool = False
    segmenters: list[SegmenterInfo]


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(Header):
    """A run in memory. `save_result` and `load_result` keep it as a folder.

    `scores` is what `run` returns, and `predictions[segmenter][recording]` has the segments, in
    seconds. The other tables are those of the folder, which docs/running.md describes.
    """

    # recording, speaker ("" if unknown), duration, fingerprint
    recordings: pd.DataFrame
    # Segmenter -> recording -> segments
    predictions: Mapping[str, Mapping[str, Sequence[Segment]]]
    # A row for each segmenter, class and recording, in that order.
    counts: pd.DataFrame
    # The same for calling every recording speech from end to end: the score to beat.
    all_speech: pd.DataFrame
    scores: pd.DataFrame
    # segmenter, audio_seconds, seconds: segmenting on one thread, without loading or decoding.
    timings: pd.DataFrame
    # segmenter, label, threshold, precision, recall, average_precision: of time, for the
    # segmenters that give probabilities.
    precision_recall: pd.DataFrame = field(default_factory=curve_table)

    def __repr__(self) -> str:
        names = listing(info.name + self.caveats.marks(info.name) for info in self.segmenters)
        return f"<{self.caveats.heading('Result')}: {names}; {len(self.recordings)} recordings>"

    @cached_property
    def arrays(self) -> Counts:
        return Counts.from_table(self.counts, self.dataset.annotated)

    @property
    def caveats(self) -> Caveats:
        slivers = ", slivers kept as in 0.1.0" if self.kept_slivers else ""
        return Caveats().about(
            self.dataset,
            dataset=self.dataset.name,
            rule=f"{self.rule}{slivers}",
            split=self.setup.split or "",
            condition=str(self.setup.condition or ""),
            failures={info.name: len(info.failures) for info in self.segmenters},
            own_output={info.name: info.own_output for info in self.segmenters},
        )

    @property
    def failed(self) -> bool:
        return any(segmenter.failures for segmenter in self.segmenters)
