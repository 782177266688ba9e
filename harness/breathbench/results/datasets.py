"""From a result back to its dataset."""

from pathlib import Path

from breathbench.core.errors import InputError
from breathbench.dataset.loading import load_dataset
from breathbench.dataset.model import Dataset
from breathbench.dataset.splits import scored_part
from breathbench.results.assembly import fingerprint_of
from breathbench.results.model import Location, Result


def open_location(location: Location, instead: Dataset | str | Path | None = None) -> Dataset:
    """The whole dataset, read as it was. `instead` is where the user says that it is now."""
    if isinstance(instead, Dataset):
        return instead
    if not instead and location.folder and not location.folder.exists():
        raise InputError(
            f"The dataset {location.folder.name} is not where it was. Give it with --dataset."
        )
    return load_dataset(instead or location.registered or location.folder or "", location.reading)


def scored_dataset(result: Result, instead: Dataset | str | Path | None = None) -> Dataset:
    """The recordings that a result scored. An InputError says if they have changed."""
    whole = open_location(result.dataset.location, instead)
    scored = scored_part(whole, result.setup.split, folds=result.setup.folds is not None)
    if fingerprint_of(scored, result.setup) != result.dataset.fingerprint:
        raise InputError(
            f"The audio or labels of {whole.name} differ from those that this result scored. "
            "Give the dataset as it was with --dataset, or run it again."
        )
    return scored
