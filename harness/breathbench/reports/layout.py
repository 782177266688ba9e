"""Fitting a table's text into a width, in characters."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

GAP = "  "
# Text is not wrapped more narrowly than this while there is another way.
_READABLE = 24
# A figure, and then its interval or deviation.
_SPREAD = re.compile(r"(\S*\d) ([(±].*\d\)?)")


class Block(NamedTuple):
    """Some of a table's columns, by index, with a row for each line of text."""

    columns: list[int]
    head: list[tuple[str, ...]]
    body: list[tuple[str, ...]]

    @property
    def widths(self) -> list[int]:
        return [max(map(len, column)) for column in zip(*self.head, *self.body, strict=True)]


def fitted(rows: Sequence[Sequence[str]], keys: list[int], width: int) -> Iterator[Block]:
    """The rows, of which the first is the headers, in as few blocks as fit.

    Headers wrap first, then long text, and then intervals go under their figures. If that is not
    enough, the columns are shared among blocks, each of which repeats the `keys`.
    """
    every = list(range(len(rows[0])))
    whole = Block(every, [tuple(rows[0])], [tuple(row) for row in rows[1:]])
    if whole.body and _total(whole.widths) <= width:
        yield whole
        return
    sizes = {stack: [_size(rows, i, stack) for i in every] for stack in (False, True)}

    def fit(columns: list[int], stack: bool, most: int = _READABLE) -> bool:
        """With at most so many characters to a cell's line."""
        return _total([min(sizes[stack][i], most) for i in columns]) <= width

    blocks = [every if fit(every, stack=True) else every[: max(keys, default=-1) + 2]]
    for column in every[len(blocks[0]) :]:
        if fit([*blocks[-1], column], stack=False):
            blocks[-1].append(column)
        else:
            blocks.append([*keys, column])
    for columns in blocks:
        stack = not fit(columns, stack=False)
        most = next((n for n in range(max(sizes[stack]), 4, -1) if fit(columns, stack, n)), 4)
        head, *body = (
            [_lines(row[i], min(sizes[stack][i], most), stack) for i in columns] for row in rows
        )
        yield Block(
            columns,
            list(zip_longest(*(lines[::-1] for lines in head), fillvalue=""))[::-1],
            [line for row in body for line in zip_longest(*row, fillvalue="")],
        )


def wrapped(text: str, width: int, indent: str = "") -> str:
    """A paragraph. Names with hyphens stay whole, and so does a command to copy after `Run:`."""
    text, run, command = text.partition(" Run: ")
    filled = textwrap.fill(text, max(width, 10), subsequent_indent=indent, break_on_hyphens=False)
    return f"{filled}\n{indent}Run: {command}" if run else filled


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def _size(rows: Sequence[Sequence[str]], column: int, stack: bool) -> int:
    """A column's width if only its header wraps."""
    header, *cells = (row[column] for row in rows)
    return max(map(len, [" ", *header.split(), *(p for c in cells for p in _parts(c, stack))]))


def _parts(text: str, stack: bool) -> Sequence[str]:
    return found.groups() if stack and (found := _SPREAD.fullmatch(text)) else [text]


def _lines(text: str, width: int, stack: bool) -> list[str]:
    parts = _parts(text, stack)
    return [line for p in parts for line in textwrap.wrap(p, width, break_on_hyphens=False)] or [""]
