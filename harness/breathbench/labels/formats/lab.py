"""`.lab` files: HTK counts in units of 100 ns, and MIREX and others in seconds."""

from breathbench.files.text import LONGEST_RECORDING
from breathbench.labels.annotation import Annotation, ParseError
from breathbench.labels.formats.table import parse_lines

_HTK_UNITS = 10_000_000
# Seconds. Labels that average less than one analysis frame are in some other unit.
_SHORTEST_MEAN = 0.01


def parse_lab(text: str) -> Annotation:
    split = (line.strip().split(None, 2) for line in text.split("\n"))
    lines = [(number, cells) for number, cells in enumerate(split, 1) if cells]
    annotation = parse_lines(lines, " ") if lines else Annotation([])
    rows = annotation.rows
    whole = all(row.start.is_integer() and row.end.is_integer() for row in rows)
    if not whole or all(row.end <= LONGEST_RECORDING for row in rows):
        return annotation
    if sum(abs(row.end - row.start) for row in rows) < _SHORTEST_MEAN * _HTK_UNITS * len(rows):
        raise ParseError(
            "these times are too large for seconds and too small for HTK's units of 100 ns. "
            "If they count samples or milliseconds, convert them to seconds",
            rows[-1].place,
        )
    # HTK puts scores and further levels of labels after the label.
    return Annotation(
        [
            row._replace(
                start=row.start / _HTK_UNITS,
                end=row.end / _HTK_UNITS,
                label="".join(row.label.split()[:1]),
            )
            for row in rows
        ]
    )
