"""CSV files that Excel shows as they were written. pandas is too slow to import for them."""

import csv
import io
from collections.abc import Iterable
from math import isnan
from pathlib import Path

from breathbench.files.escaping import to_cell
from breathbench.files.storage import encoding_for, writing


def write_csv(
    path: Path,
    rows: Iterable[Iterable[object]],
    *,
    then: Iterable[Path] = (),
    texts: Iterable[str] = (),
) -> None:
    """The rows, and `then` those of other files. The `texts` in them decide the encoding."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    with writing(path), path.open("wb") as file:
        file.write(text.getvalue().encode(encoding_for(path, texts), "replace"))
        file.writelines(part.read_bytes() for part in then)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return to_cell(value)
    return None if isinstance(value, float) and isnan(value) else value
