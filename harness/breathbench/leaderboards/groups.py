"""Splitting a board by a column of the manifest."""

import re
from collections import defaultdict
from collections.abc import Mapping

from breathbench.core.errors import InputError, unknown
from breathbench.core.names import numbered
from breathbench.core.parameters import shown
from breathbench.dataset.model import Recording
from breathbench.results.model import Result

SPEAKER = "speaker"
BLANK = "(blank)"


def groups_of(
    result: Result, column: str, sources: Mapping[str, Recording]
) -> dict[str, list[int]]:
    """The rows of the recordings that have each value. The speaker column needs no `sources`."""
    if not is_speaker(column):
        values = _column(result, column, sources)
    elif (result.recordings["person"] != "").any():
        values = result.recordings.groupby("person")[SPEAKER].transform("min").tolist()
    else:
        raise InputError(
            f"{result.dataset.name} was scored without speaker ids. "
            "Add a speaker column to its manifest, or --speakers, and run it again."
        )
    rows = defaultdict(list)
    for row, value in enumerate(values):
        rows[value].append(row)
    ordered = sorted(rows, key=_natural)
    names = numbered(shown(value) or BLANK for value in ordered)
    return {name: rows[value] for name, value in zip(names, ordered, strict=True)}


def is_speaker(column: str) -> bool:
    return _key(column) == SPEAKER


def _column(result: Result, column: str, sources: Mapping[str, Recording]) -> list[str]:
    headings = dict.fromkeys(name for source in sources.values() for name in source.columns)
    matching = [name for name in headings if _key(name) == _key(column)]
    if not matching:
        valid = dict.fromkeys([SPEAKER, *headings])
        raise unknown("column", column, valid, f" in the manifest of {result.dataset.name}")
    heading = column if column in matching else matching[0]
    return [sources[id_].columns.get(heading, "").strip() for id_ in result.recordings["recording"]]


def _key(column: str) -> str:
    return column.strip().casefold()


def _natural(value: str) -> tuple[bool, list[float | str], str]:
    """Puts 5 mg before 10 mg, and blanks last."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", value.casefold())
    return not value, [float(part) if i % 2 else part for i, part in enumerate(parts)], value
