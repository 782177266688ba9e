"""Splitting a board by a column of the manifest."""

import re
from collections import defaultdict

import numpy as np

from breathbench.core.errors import InputError, unknown
from breathbench.core.names import numbered
from breathbench.core.parameters import shown
from breathbench.dataset.model import Dataset
from breathbench.leaderboards.lineup import Lineup
from breathbench.leaderboards.originals import counterparts

SPEAKER = "speaker"
BLANK = "(blank)"


def split(lineup: Lineup, column: str, dataset: Dataset | None) -> dict[str, Lineup]:
    """The recordings that have each value. `dataset` may be None for the speaker column."""
    if dataset is None:
        if not lineup.speakers:
            raise InputError(
                f"{lineup.result.dataset.name} was scored without speaker ids. "
                "Add a speaker column to its manifest, or --speakers, and run it again."
            )
        values = lineup.recordings.groupby("person")[SPEAKER].transform("min").tolist()
    else:
        values = _column(lineup, column, dataset)
    rows = defaultdict(list)
    for row, value in enumerate(values):
        rows[value].append(row)
    ordered = sorted(rows, key=_natural)
    names = numbered(shown(value) or BLANK for value in ordered)
    return {name: lineup.only(np.array(rows[v])) for name, v in zip(names, ordered, strict=True)}


def is_speaker(column: str) -> bool:
    return _key(column) == SPEAKER


def _column(lineup: Lineup, column: str, dataset: Dataset) -> list[str]:
    headings = dict.fromkeys(name for r in dataset.recordings for name in r.columns)
    matching = [name for name in headings if _key(name) == _key(column)]
    if not matching:
        valid = dict.fromkeys([SPEAKER, *headings])
        raise unknown("column", column, valid, f" in the manifest of {dataset.name}")
    heading = column if column in matching else matching[0]
    found = counterparts(lineup.result, dataset)
    return [found[id_].columns.get(heading, "").strip() for id_ in lineup.recordings["recording"]]


def _key(column: str) -> str:
    return column.strip().casefold()


def _natural(value: str) -> tuple[bool, list[float | str], str]:
    """Puts 5 mg before 10 mg, and blanks last."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", value.casefold())
    return not value, [float(part) if i % 2 else part for i, part in enumerate(parts)], value
