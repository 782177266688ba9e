"""From a result back to its dataset."""

from pathlib import Path

from breathbench.core.errors import InputError
from breathbench.dataset.discovery import NotDownloadedError
from breathbench.dataset.model import Dataset, Recording
from breathbench.dataset.splits import scored_part
from breathbench.results.comparing import recordings_by_id, require_dataset
from breathbench.results.model import Location, Result


def open_location(
    location: Location, instead: Dataset | str | Path | None = None, flag: str = "--dataset"
) -> Dataset:
    """The whole dataset, read as it was. `instead` is where the user says, with `flag`, that it is.

    Only a corpus that the user names there may be downloaded.
    """
    from breathbench.dataset.loading import load_dataset  # slow to import

    if isinstance(instead, Dataset):
        return instead
    if not instead and location.folder and not location.folder.exists():
        raise InputError(
            f"The dataset {location.folder.name} is not where it was. Give it with {flag}."
        )
    place = instead or location.registered or location.folder or ""
    try:
        return load_dataset(place, location.reading, download=bool(instead))
    except NotDownloadedError as error:
        raise InputError(f"{error} To download it, name it: {flag} {place}") from None


def scored_dataset(result: Result, instead: Dataset | str | Path | None = None) -> Dataset:
    """The recordings that a result scored. An InputError says if they have changed."""
    whole = open_location(result.dataset.location, instead)
    setup = result.setup
    scored = scored_part(whole, setup.split, folds=setup.folds is not None, tune=setup.tune)
    require_dataset(result, scored)
    return scored


def scored_recordings(
    result: Result, instead: Dataset | str | Path | None = None
) -> dict[str, Recording]:
    """The audio, labels and manifest row of each of a result's ids, even after a renaming."""
    return recordings_by_id(result, scored_dataset(result, instead))
