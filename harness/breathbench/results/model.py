"""What a run found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from breathbench.audio.conditions import Condition
from breathbench.core.segments import Segment
from breathbench.labels.options import Reading
from breathbench.scoring.rule import Rule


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
    synthetic: bool = False
    labelled_by: str = ""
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


@dataclass(frozen=True, kw_only=True)
class SegmenterInfo:
    # As the tables show it.
    name: str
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


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A run in memory. `save_result` and `load_result` keep it as a folder."""

    dataset: DatasetInfo
    setup: Setup
    rule: Rule
    segmenters: list[SegmenterInfo]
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

    @property
    def failed(self) -> bool:
        return any(segmenter.failures for segmenter in self.segmenters)
