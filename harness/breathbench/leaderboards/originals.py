"""From a result's recordings back to their audio, labels and manifest rows."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from breathbench.core.errors import InputError, listing
from breathbench.dataset.model import Dataset, Recording
from breathbench.results.model import Result

DatasetOrFolder: TypeAlias = Dataset | str | Path


def original_datasets(
    results: Sequence[Result], offered: Sequence[DatasetOrFolder]
) -> list[Dataset]:
    """For each result, the offered dataset that it scored, or else the one that it names."""
    # Late, because reading audio is slow to import and most boards never do it.
    from breathbench.results.datasets import scored_dataset

    found: dict[Result, Dataset] = {}
    for place in offered:
        problems = []
        for result in results:
            try:
                found[result] = scored_dataset(result, place)
            except InputError as problem:
                problems.append(problem)
        if len(problems) == len(results):
            raise problems[0]
    return [found.get(result) or scored_dataset(result) for result in results]


def counterparts(result: Result, dataset: Dataset) -> dict[str, Recording]:
    """The dataset's recording for each of the result's ids, even if the files were renamed."""
    by_sound = defaultdict(list)
    for recording in dataset.recordings:
        by_sound[recording.fingerprint].append(recording)
    found = {}
    for id_, sound in result.recordings[["recording", "fingerprint"]].to_numpy():
        copies = by_sound[sound]
        same = [copy for copy in copies if copy.id == id_ or len(copies) == 1]
        if not same:
            raise InputError(
                f"{id_} has been renamed, and {listing(copy.id for copy in copies)} all have its "
                "sound. Run the benchmark again."
            )
        found[id_] = same[0]
    return found
