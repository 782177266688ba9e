"""CSV files that Excel shows as they were written. pandas is too slow to import for them."""

import csv
import io
import re
from collections.abc import Iterable
from math import isnan
from pathlib import Path

from breathbench.files.escaping import to_cell
from breathbench.files.storage import writing

_NEGATIVE_NUMBER = re.compile(r"-\d*[.,]?\d+([eE][-+]?\d+)?")


def write_csv(
    path: Path,
    rows: Iterable[Iterable[object]],
    *,
    then: Iterable[Path] = (),
    texts: Iterable[str] = (),
) -> None:
    """The rows, and `then` those of other files.

    If any of the `texts` goes beyond ASCII, the file gets the mark that tells Excel it is UTF-8.
    """
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    encoding = "utf-8" if all(map(str.isascii, texts)) else "utf-8-sig"
    with writing(path), path.open("wb") as file:
        file.write(text.getvalue().encode(encoding, "replace"))
        file.writelines(part.read_bytes() for part in then)


def _cell(value: object) -> object:
    """A manifest's negative numbers, such as z-scores, are no formulas and must stay numbers."""
    if isinstance(value, str):
        return value if _NEGATIVE_NUMBER.fullmatch(value) else to_cell(value)
    return None if isinstance(value, float) and isnan(value) else value
