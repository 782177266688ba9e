"""Splitting a board by a column of the manifest."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from breathbench.core.errors import InputError, unknown
from breathbench.core.names import numbered
from breathbench.core.parameters import shown
from breathbench.dataset.dataset import Recording
from breathbench.results.result import Result

SPEAKER = "speaker"
BLANK = "(blank)"
# More numbers than this are a measurement, not a few doses or visits.
_MOST_VALUES, _BINS = 8, 4
# With any unit. A comma before three digits could mark thousands, so that is no number.
_NUMBER = re.compile(r"([-+]?(?:\d+|(?=\.))(?:\.\d+|,(?!\d{3}(?!\d))\d+)?)\s*([^\d.,]*)")


def groups_of(
    result: Result,
    column: str,
    sources: Mapping[str, Recording],
    bins: int | Sequence[float] | None = None,
) -> dict[str, list[int]]:
    """The rows of the recordings that have each value. The speaker column needs no `sources`."""
    binned: dict[str, str] = {}
    if not is_speaker(column):
        values = _column(result, column, sources)
        binned = _binned(values, bins)
        values = [binned.get(value, value) for value in values]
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
    in_bins = dict.fromkeys(binned.values())
    ordered = [*in_bins, *sorted(rows.keys() - in_bins, key=_natural)]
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


def _binned(values: list[str], bins: int | Sequence[float] | None) -> dict[str, str]:
    """The bin of each value that is a number, in order. Others, such as NA, stay as they are."""
    found = [match for value in values if (match := _NUMBER.fullmatch(value)) and match[1]]
    units = {match[2].casefold() for match in found} - {""}
    numbers = sorted((float(match[1].replace(",", ".")), match[0]) for match in found)
    if bins is None:
        bins = _BINS if len({n for n, _ in numbers}) > _MOST_VALUES and len(units) < 2 else 0
    if bins == 0:
        return {}
    if not numbers or len(units) > 1 or (isinstance(bins, int) and bins < 2):
        raise InputError("--bins needs a column of numbers in one unit, and at least two bins.")
    if isinstance(bins, int):  # of about as many recordings each
        cuts = {numbers[len(numbers) * i // bins][0] for i in range(1, bins)} - {numbers[0][0]}
        bins = list(cuts) or [numbers[-1][0]]
    edges = sorted(set(bins))
    shown_edges = [f"{edge:.12g}" for edge in edges]
    between = (f"{low} to under {high}" for low, high in pairwise(shown_edges))
    names = [f"under {shown_edges[0]}", *between, f"{shown_edges[-1]} and over"]
    return {text: names[bisect(edges, number)] for number, text in numbers}


def _key(column: str) -> str:
    return column.strip().casefold()


def _natural(value: str) -> tuple[bool, list[float | str], str]:
    """Puts 5 mg before 10 mg, and blanks last."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", value.casefold())
    return not value, [float(part) if i % 2 else part for i, part in enumerate(parts)], value
