"""Praat TextGrids in the long, short and chronological text forms.

Praat itself reads only the numbers and the quoted strings, in order, and takes the rest as comment.
Doing the same reads every form; the Python libraries misread exponents and negative times.
"""

import re
from collections.abc import Iterator
from itertools import cycle, pairwise

from breathbench.core.problems import quoted
from breathbench.core.segments import MAIN_CLASSES, Segment
from breathbench.files.text import read_bytes
from breathbench.labels.annotation import Annotation, LabelFile, Output, ParseError, Row
from breathbench.labels.times import parse_time

_TOKEN = re.compile(r'"[^"]*+(?:""[^"]*+)*+"|!.*|\[ *\d* *\]|<absent>|[^\s="\[]++')
OPENING = re.compile(r'\s*(File type\s*=\s*)?"(ooTextFile|Praat chronological)')
_RESAVE = "Open it in Praat and save it again as a text file"


class _Values:
    def __init__(self, text: str) -> None:
        self.line = 1
        self._tokens = self._scan(text)
        self.upcoming = next(self._tokens, None)

    def text(self) -> str:
        return self._take("text in quotes")[1:-1].replace('""', '"').strip()

    def time(self) -> float:
        return parse_time(self._take("a number"), self.line)

    def count(self) -> int:
        if not re.fullmatch("[0-9]{1,9}", token := self._take("a number")):
            raise ParseError(f"{quoted(token)} is not a count. {_RESAVE}", self.line)
        return int(token)

    def _take(self, kind: str) -> str:
        if self.upcoming is None:
            raise ParseError("the TextGrid is cut off here. Copy or save it again", self.line)
        (self.line, token), self.upcoming = self.upcoming, next(self._tokens, None)
        if token.startswith('"') == (kind == "a number"):
            raise ParseError(
                f"expected {kind}, not {quoted(token)}. Check the values before it, and that each "
                "tier's `size` is its number of intervals",
                self.line,
            )
        return token

    @staticmethod
    def _scan(text: str) -> Iterator[tuple[int, str]]:
        line, seen = 1, 0
        for match in _TOKEN.finditer(text):
            token = "0" if match[0] == "<absent>" else match[0]
            if token[0] in '"0123456789+-.\u2212':
                line, seen = line + text.count("\n", seen, match.start()), match.start()
                yield line, token


def parse_textgrid(file: LabelFile) -> Annotation:
    if read_bytes(file.path).startswith(b"ooBinaryFile"):
        raise ParseError(f"this is a binary TextGrid. {_RESAVE}")
    values = _Values(file.text)
    form = values.text() if OPENING.match(file.text) else ""
    chronological = "chronological" in form
    if not (chronological or (form and values.text() == "TextGrid")):
        raise ParseError(f"this does not start as a TextGrid does. {_RESAVE}", 1)
    values.time(), values.time()
    rows: list[Row] = []
    tiers: list[tuple[str, str]] = []
    for _ in range(values.count()):
        if (kind := values.text()) not in ("IntervalTier", "TextTier"):
            raise ParseError(f"{quoted(kind)} is not a kind of tier. {_RESAVE}", values.line)
        tiers.append((kind, values.text()))
        values.time(), values.time()
        if not chronological:
            rows += [_item(values, *tiers[-1]) for _ in range(values.count())]
    while values.upcoming:
        line = values.upcoming[0]
        if not chronological or not 1 <= (number := values.count()) <= len(tiers):
            raise ParseError(
                "there is more here than the TextGrid declares. Correct its `size`", line
            )
        rows.append(_item(values, *tiers[number - 1]))
    # An interval tier covers the whole recording, so an empty interval is a gap.
    return Annotation([row for row in rows if row.label], tiers=[name for _, name in tiers])


def _item(values: _Values, kind: str, tier: str) -> Row:
    start, line = values.time(), values.line
    end = values.time() if kind == "IntervalTier" else start
    return Row(start, end, values.text(), line, tier=tier)


def write_textgrid(labels: Output) -> str:
    """A tier for each class. Segments that overlap within a class get a further one."""
    tiers: list[tuple[str, list[Segment]]] = [(label, []) for label in MAIN_CLASSES]
    for segment in sorted(s for s in labels.segments if s.end > s.start):
        for label, tier in tiers:
            if label == segment.label and (not tier or tier[-1].end <= segment.start):
                tier.append(segment)
                break
        else:
            tiers.append((segment.label, [segment]))
    # Praat refuses a grid of no length.
    length = max(round(labels.duration, 6), 1e-6, *(segment.end for segment in labels.segments))
    extent = ["xmin = 0", f"xmax = {length:.6f}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (label, tier) in enumerate(tiers, 1):
        edges = [0.0, *(time for start, end, _ in tier for time in (start, end)), length]
        stretches = zip(pairwise(edges), cycle(["", label]))
        intervals = [(start, end, text) for (start, end), text in stretches if end > start]
        fields = ['class = "IntervalTier"', f'name = "{label}"', *extent]
        fields.append(f"intervals: size = {len(intervals)}")
        for at, (start, end, text) in enumerate(intervals, 1):
            fields.append(f"intervals [{at}]:")
            fields += [f"    xmin = {start:.6f}", f"    xmax = {end:.6f}", f'    text = "{text}"']
        lines += [f"    item [{number}]:", *(f"        {field}" for field in fields)]
    return "\n".join(lines) + "\n"
