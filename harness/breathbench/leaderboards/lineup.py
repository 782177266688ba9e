"""Comparable results as one set of arrays, with each recording in the same place in all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breathbench.core.names import numbered
from breathbench.core.segments import MAIN_CLASSES
from breathbench.dataset.model import Recording
from breathbench.leaderboards.sources import Source
from breathbench.results.model import Result
from breathbench.scoring.events import Integers

ALL_SPEECH = "(all speech)"


@dataclass(frozen=True)
class Lineup:
    # The segmenters, and last the prediction that everything is speech.
    names: list[str]
    # Column -> axes segmenter, class and recording.
    counts: dict[str, NDArray[Any]]
    # The rows of one result's `recordings`, and `person`: the speaker id in its standard form.
    recordings: pd.DataFrame
    result: Result

    def only(self, recordings: Integers) -> Self:
        counts = {name: column[..., recordings] for name, column in self.counts.items()}
        return replace(self, counts=counts, recordings=self.recordings.iloc[recordings])

    @property
    def speakers(self) -> int:
        return len(set(self.recordings["person"]) - {""})

    @property
    def units(self) -> Integers:
        """For each recording, the number of what is resampled: its speaker, or else its sound."""
        person, sound = self.recordings["person"], self.recordings["fingerprint"]
        if person.nunique() > 1:
            sound = sound.where(person == "", "speaker " + person)
        return pd.factorize(sound)[0].astype(np.int64)


def line_up(sources: Sequence[Source]) -> Lineup:
    results = [source.result for source in sources]
    # Speaker ids are no part of the fingerprint, so results can disagree on them.
    chosen = min(results, key=_vagueness)
    blocks = [_ordered(result, result.counts) for result in results]
    blocks.append(_ordered(chosen, chosen.all_speech))
    recordings = chosen.recordings.assign(person=_persons(chosen)).iloc[recording_order(chosen)]
    counts = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    return Lineup([*_names(sources), ALL_SPEECH], counts, recordings, chosen)


def count_arrays(counts: pd.DataFrame, recordings: int) -> dict[str, NDArray[Any]]:
    """Each column of a counts table, with axes segmenter, class and recording."""
    counts = counts[counts["label"].isin(MAIN_CLASSES)]
    shape = (-1, len(MAIN_CLASSES), recordings)
    return {
        name: counts[name].to_numpy().reshape(shape)
        for name in counts.columns.drop(["segmenter", "recording", "label"])
    }


def _ordered(result: Result, counts: pd.DataFrame) -> dict[str, NDArray[Any]]:
    order = recording_order(result)
    return {name: column[..., order] for name, column in count_arrays(counts, order.size).items()}


def recording_order(result: Result) -> NDArray[np.intp]:
    """By sound, whatever the names. Copies of one sound go by what their labels mark."""
    counts = count_arrays(result.counts, len(result.recordings))
    marked = [*counts["reference_events"][0], *counts["reference_us"][0]]
    return np.lexsort([*marked, result.recordings["fingerprint"].to_numpy(str)])


def _persons(result: Result) -> list[str]:
    speakers = result.recordings["speaker"]
    standard = {id_: Recording("", Path(), 0, "", speaker=id_).person for id_ in speakers.unique()}
    return [standard[speaker] for speaker in speakers]


def _vagueness(result: Result) -> tuple[int, int]:
    """Prefers the result that names the most recordings' speakers, and then the fewest people."""
    persons = _persons(result)
    return persons.count(""), len(set(persons))


def _names(sources: Sequence[Source]) -> list[str]:
    rows = [(info.name, source.name) for source in sources for info in source.result.segmenters]
    uses = Counter(name for name, _ in rows)
    names = (name if uses[name] == 1 else f"{name} ({source})" for name, source in rows)
    return numbered(names, taken=[ALL_SPEECH])
