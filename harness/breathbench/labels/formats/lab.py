"""`.lab` files, as HTK, MIREX and xlabel write them."""

import re

from breathbench.files.text import LONGEST_RECORDING
from breathbench.labels.annotation import Annotation, LabelFile, ParseError, Row
from breathbench.labels.tables.cells import Line, split_words
from breathbench.labels.tables.layout import parse_lines
from breathbench.labels.times import UNITS, parse_time

# xlabel's header ends with `#`. Its first row is an end time and a colour.
_XLABEL = re.compile(r"^#[ \t]*\n\s*\d+\.\d+[ \t]+-?\d+(\s|$)", re.MULTILINE)
# The phone in an HTS full-context label, or in an HMM's state such as `sil[2]`.
_PHONE = re.compile(r"[^-]+\^[^-]+-([^+]+)\+.*|(\w+)\[\d\]")
# HTK's aligners work in frames, which are multiples of this many of its units.
_FRAME_STEP = 5000


def parse_lab(file: LabelFile) -> Annotation:
    """Whole numbers too large for seconds are HTK's units of 100 ns."""
    if not file.reading.columns and (header := _XLABEL.search(file.text)):
        last = file.text.count("\n", 0, header.start()) + 1
        return _xlabel([line for line in split_words(file.text, 2) if line[0] > last])
    if not (lines := split_words(file.text, -1 if file.reading.columns else 2)):
        return Annotation([])
    found = parse_lines(lines, " ", file.reading)
    times = [time for row in found.rows for time in row[:2]]
    whole = all(time.is_integer() for time in times)
    if found.unit_assumed and whole and max(times, default=0) > LONGEST_RECORDING:
        unit, rows = UNITS["100ns"], found.rows
        mean = sum(abs(row.end - row.start) for row in rows) * unit / len(rows)
        if mean < (0.05 if any(time % _FRAME_STEP for time in times) else 0.01):
            raise ParseError(
                "these times are too large for seconds and too small for HTK's units of 100 ns. If "
                "they count samples or milliseconds, add --time-unit 16000Hz or --time-unit ms",
                rows[-1].place,
            )
        # HTK puts scores and further levels of labels after the label.
        rows = [Row(a * unit, b * unit, text.partition(" ")[0], at) for a, b, text, at, *_ in rows]
        found = found._replace(rows=rows, unit="100ns", unit_assumed=False)
    return found._replace(rows=[row._replace(label=_phone(row.label)) for row in found.rows])


def _xlabel(lines: list[Line]) -> Annotation:
    """Each row starts where the one before it ends."""
    rows: list[Row] = []
    for number, (end, *rest) in lines:
        if not (rest and rest[0].lstrip("-").isdigit()):
            raise ParseError("an xlabel row is an end time, a colour and a label", number)
        label = "".join(rest[1:]).partition(";")[0].strip()
        rows.append(Row(rows[-1].end if rows else 0.0, parse_time(end, number), label, number))
    layout = "xlabel: end column 1, label column 3"
    return Annotation([row for row in rows if row.label], layout=layout)


def _phone(label: str) -> str:
    return (match[1] or match[2]) if (match := _PHONE.fullmatch(label)) else label
