"""Whether a result is of the same recordings as another, or as its dataset when found again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, listing
from breathbench.dataset.dataset import Dataset, Recording
from breathbench.dataset.discovery import NotDownloadedError
from breathbench.dataset.splits import scored_part
from breathbench.results.assembly import count_all, fingerprint_of, recordings_of
from breathbench.results.result import Location, Result
from breathbench.scoring.counts import Counts
from breathbench.scoring.events import Integers

_RUN_AGAIN = "make a new result with `breathbench run --out`."
_SLIVERS = (
    "the scoring rule differs. The labels have ignored time, and the older result counted the "
    f"slivers of events beside it, which are now dropped. To go on, {_RUN_AGAIN}"
)


def difference(first: Result, second: Result) -> str | None:
    """Why two results cannot be compared, and what to do about it. None if they can."""
    if str(first.rule) != str(second.rule):  # the text has each setting that is in force
        return (
            f"the scoring rule differs: ({first.rule}) against ({second.rule}). "
            f"Run both with one rule, or {_RUN_AGAIN}"
        )
    if first.dataset.fingerprint == second.dataset.fingerprint:
        return _SLIVERS if first.kept_slivers != second.kept_slivers else None
    before, after = (
        f"{setup.condition} with seed {setup.seed}" if setup.condition else "clean audio"
        for setup in (first.setup, second.setup)
    )
    if before != after:
        return f"one scored {before} and the other {after}. Run both under one condition."
    return _other_dataset(first, second.recordings, second.dataset.annotated)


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
    if fingerprint_of(scored, setup) != result.dataset.fingerprint:
        reason = _other_dataset(result, recordings_of(scored), scored.annotated)
        raise InputError(f"Not comparable: {reason}")
    return scored


def scored_recordings(
    result: Result, instead: Dataset | str | Path | None = None
) -> dict[str, Recording]:
    """The audio, labels and manifest row of each of a result's ids, even after a renaming."""
    return _by_id(result, scored_dataset(result, instead))


def under_todays_rule(result: Result, scored: Dataset) -> Result:
    """A result that kept slivers is as good as a new one if it had none. Its labels can tell."""
    named = scored.only(replace(r, id=id_) for id_, r in _by_id(result, scored).items())
    now, then = count_all(named, result.predictions, result.rule).columns, result.arrays.columns
    # Dropping a sliver always takes time from one side.
    if not all(np.array_equal(now[name], then[name]) for name in ("reference_us", "predicted_us")):
        raise InputError(f"Not comparable: {_SLIVERS}")
    return replace(result, kept_slivers=False)


def recording_order(recordings: pd.DataFrame, counts: Counts) -> Integers:
    """An order that goes by sound, not by name. Copies of a sound go by what their labels mark."""
    marked = [*counts.columns["reference_events"][0], *counts.columns["reference_us"][0]]
    sounds, ids = (recordings[column].to_numpy(str) for column in ("fingerprint", "recording"))
    return np.lexsort([ids, *marked, sounds]).astype(np.int64)


def paired_recordings(result: Result, other: Result | Dataset) -> dict[str, str]:
    """From a result's ids, in order, to those of a comparable result or of its renamed dataset."""
    if isinstance(other, Dataset):
        nothing = {"": dict.fromkeys((recording.id for recording in other.recordings), ())}
        recordings, counts = recordings_of(other), count_all(other, nothing, result.rule)
    else:
        recordings, counts = other.recordings, other.arrays
    ours = result.recordings["recording"].iloc[recording_order(result.recordings, result.arrays)]
    theirs = recordings["recording"].iloc[recording_order(recordings, counts)]
    pairs = dict(zip(ours.tolist(), theirs.tolist(), strict=True))
    return {id_: pairs[id_] for id_ in result.recordings["recording"].tolist()}


def _by_id(result: Result, scored: Dataset) -> dict[str, Recording]:
    recordings = {recording.id: recording for recording in scored.recordings}
    return {id_: recordings[now] for id_, now in paired_recordings(result, scored).items()}


def _other_dataset(result: Result, recordings: pd.DataFrame, annotated: Sequence[str]) -> str:
    then, now = (
        dict(t[["recording", "fingerprint"]].values) for t in (result.recordings, recordings)
    )
    old_sounds, new_sounds = set(then.values()), set(now.values())
    changed = {
        "missing": [id_ for id_ in then if id_ not in now and then[id_] not in new_sounds],
        "added": [id_ for id_ in now if id_ not in then and now[id_] not in old_sounds],
        "other audio": [id_ for id_ in then if now.get(id_, then[id_]) != then[id_]],
    }
    reasons = [f"{how}: {listing(ids, 5)}" for how, ids in changed.items() if ids]
    if not reasons and len(then) != len(now):
        reasons.append(f"{len(then)} recordings became {len(now)}")
    if tuple(annotated) != result.dataset.annotated:
        reasons.append(f"it now annotates {listing(annotated) or 'nothing'}")
    noise = " or the noise" if result.setup.condition and result.setup.condition.noise else ""
    reason = "; ".join(reasons) or f"the same audio, but the reference labels{noise} changed"
    return (
        f"the dataset differs from the {result.dataset.name} that was scored ({reason}). "
        f"Give the dataset as it was with --dataset, or {_RUN_AGAIN}"
    )
