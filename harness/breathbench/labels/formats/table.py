"""Finding the header and the rows among a table's lines, and refusing where that is uncertain."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from breathbench.core.problems import quoted
from breathbench.labels.annotation import Annotation, ParseError, UnrecognisedError
from breathbench.labels.cells import Line
from breathbench.labels.classes import usual_class
from breathbench.labels.columns import (
    STATE_COLUMNS,
    TIMES,
    Columns,
    has_times,
    joined,
    named_columns,
    stated_columns,
)
from breathbench.labels.formats.dialects import elan_export, refuse_known, standardised
from breathbench.labels.options import Reading
from breathbench.labels.pairing import split_extension
from breathbench.labels.rows import WHOLE_ROW, Table, read_rows
from breathbench.labels.times import UNITS, is_time, to_seconds

# A title, notes and the header come within this many lines.
TOP = 50
_FOOTER = 10
WORD = re.compile(r'[^\s;|,"]+')
_NO_ROWS = f"no rows of start, end and label were found. {STATE_COLUMNS}"
_NAME = re.compile(r'[^\s;|,"#(\[]+(?: *[(\[]\w+[)\]])?')
_FRACTION = re.compile(r"[\d:]*[.,]\d+")
# A time, or a mistyped one such as `O.5`.
_NEARLY_A_TIME = re.compile(r"(?=.*\d)[\dOoIl]*([.,:][\dOoIl]+)+")
# `#REF!`, `#N/A` and `####`, in any language.
_FAILED_FORMULA = re.compile(r"#(#{3,}|N/?[ADVB]|[^\sa-z]+[!?])")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
# Columns that tell recordings apart, and those that do so unless they merely number the rows.
_ID = "(id|name|no|number)?"
_SOURCE = re.compile(f"(participant|patient|subject|session|visit|video|media|take|rec){_ID}")
_ITEM = re.compile(f"(segment|seg|sample|item|utt)?{_ID}")


def parse_lines(lines: Iterable[Line], delimiter: str, reading: Reading) -> Annotation:
    """An UnrecognisedError means that these are no labels, or are split at the wrong delimiter."""
    remaining = iter(lines)
    top = list(islice(remaining, TOP))
    places, names = stated_columns(reading.columns)
    by_place = has_times(places) and any(_has_times(cells, places) for _, cells in top)
    stated = None if has_times(places) else reading.columns
    if has_times(places) and not by_place:
        places = {}
    notes: list[str] = []
    if header := _header(top, delimiter, stated, by_place):
        table = _below_header(header, [*top, *remaining], delimiter)
        table, columns = _by_header(table, stated, places if by_place else {})
    elif by_place or any(_has_times(cells) or _has_times(cells[2:4]) for _, cells in top):
        table, columns = _without_header([*top, *remaining], delimiter, places, notes)
    else:
        raise UnrecognisedError(_NO_ROWS)
    fits = {*map(joined, names.values())} <= {*map(joined, table.header)}
    if reading.columns and not (fits if stated else columns is places):
        notes.append("--columns does not fit this file, so it is read without")
    body, shortest = list(table.body), max(1, len(table.body) - _FOOTER)
    while len(body) > shortest and _is_footer(body[-1][1], table, columns):
        fix = (
            "" if columns.get("recording") is None else ". If it is a recording, add its extension"
        )
        notes.append(f"{quoted(' '.join(body.pop()[1]).strip())} is passed over as a footer{fix}")
    table = table._replace(body=body)
    if columns is not places:
        notes += check_other_columns(table, columns, reading.columns)
    found = read_rows(table, columns, reading.time_unit)
    return found._replace(notes=[*notes, *found.notes])


def unrecognised(lines: Iterable[Line]) -> ParseError:
    """Tells labels gone wrong, which must never be passed over, from some other kind of file."""
    for at, (number, cells) in enumerate(line for line in lines if line[1]):
        numbers = [is_time(cell) for cell in cells]
        fraction = any(_FRACTION.fullmatch(cell) for cell in cells[:2])
        classed = len(cells) <= 8 and any(numbers) and any(map(usual_class, cells[1:]))
        # Other tables start with a header, and seldom have two measurements and then a word.
        shaped = fraction and (numbers == [True, True, False] or (at == 0 and len(cells) <= 4))
        if classed or shaped:
            return ParseError(f"no start and end time can be found here. {STATE_COLUMNS}", number)
    return UnrecognisedError(_NO_ROWS)


def _has_times(cells: Sequence[str], columns: Columns | None = None) -> bool:
    """Whether these columns hold times; by default, two of the first three that are adjacent."""
    if columns is None:
        return any(is_time(one) and is_time(other) for one, other in pairwise(cells[:3]))
    places = (columns[role] or 0 for role in TIMES if role in columns)
    return all(at < len(cells) and is_time(cells[at]) for at in places)


def _is_comment(cells: Sequence[str]) -> bool:
    """A row that starts with `#`, unless that is a failed formula or a recording's name."""
    if cells[0][:1] != "#" or _FAILED_FORMULA.fullmatch(cells[0]):
        return False
    return cells[0] == "#" or cells[0].startswith("#file:") or not _has_times(cells[1:3])


def _header(top: list[Line], delimiter: str, stated: str | None, by_place: bool) -> Line | None:
    """The line that names a start and an end, however its names are separated."""
    for (number, cells), (_, below) in pairwise([*top, (0, [])]):
        if _has_times(cells):
            continue
        refuse_known(cells, number)
        names = _NAME.findall(" ".join(cells))
        fits = delimiter == " " or (len(names) == len(below) and _has_times(below))
        for header in [cells] * (delimiter != " ") + [names] * fits:
            try:
                # A title may hold the words start and end, but it is not shaped like the rows.
                titled = delimiter == " " and _has_times(below) and len(header) > len(below) + 1
                if named_columns(header, number, stated) and not titled:
                    return number, header
            except ParseError:
                if by_place:
                    return None
                return number, header
    return None


def _below_header(header: Line, lines: list[Line], delimiter: str) -> Table:
    line, names = header
    written, body = dict(lines)[line], []
    for number, cells in lines:
        if number < line and _has_times(cells[:2]):
            raise ParseError("this row is above the header. Move the header to the top", number)
        if number < line:
            refuse_known(cells, number)
        named = joined(names[0]) == "recording" and len(cells) == 1
        ruled = not "".join(cells).strip("-:=")
        # Files that were joined end to end repeat their header.
        if number > line and cells != written and not ruled and (named or not _is_comment(cells)):
            body.append((number, cells))
    units = [cell.strip("()[]").casefold() for cell in body[0][1]] if body else []
    if sum(unit in UNITS for unit in units) > 1 and not any(map(is_time, units)):
        units += [""] * len(names)
        names = [f"{n} {u}" if u in UNITS else n for n, u in zip(names, units, strict=False)]
        del body[0]
    # R's write.table gives its row numbers no name. With commas, this could be a decimal comma.
    numbers = {cells[0] for _, cells in body if len(cells) == len(names) + 1}
    if delimiter != "," and 0 < len(numbers) == len(body) and all(map(str.isdigit, numbers)):
        names = ["", *names]
    for number, cells in body:
        # Cells beside the table are remarks, unless they show that the row was split wrongly.
        beside = len(cells) > len(names) and cells[len(names)]
        if beside and (delimiter in ", " or all(map(is_time, cells[: len(names)][-3:]))):
            raise ParseError(
                "this row has more cells than the header has names. Name every column, "
                "and put quotes around a cell that holds a comma",
                number,
            )
    return Table(names, line, body)


def _by_header(table: Table, stated: str | None, places: Columns) -> tuple[Table, Columns]:
    """Columns by position are meant for some other file if the header puts the times elsewhere."""
    if places:
        named = named_columns(table.header, table.line, stated) or {}
        if all(named.get(role) == places.get(role) for role in TIMES):
            return table, places
    table, known = standardised(table)
    given = stated.split(",") if stated else []
    roles = {item.partition("=")[0].strip() for item in given}
    given += [item for item in known.split(",") if item.partition("=")[0] not in {"", *roles}]
    if not (columns := named_columns(table.header, table.line, ",".join(given))):
        raise ParseError(_NO_ROWS, table.line)
    return table, columns


def _without_header(
    lines: list[Line], delimiter: str, places: Columns, notes: list[str]
) -> tuple[Table, Columns]:
    """`start end label`, `recording start end label`, `label start end`, or as the user says."""
    for number, cells in lines[:TOP]:
        refuse_known(cells, number)
    # Audacity writes a label's frequency range on a row that starts with a backslash.
    lines = [line for line in lines if line[1][0] != "\\" and not _is_comment(line[1])]
    # pandas numbers the columns that have no names.
    if len(lines) > 1 and lines[0][1] == [str(at) for at in range(max(len(lines[1][1]), 3))]:
        del lines[0]
    by_place = has_times(places)
    if not by_place and delimiter != " " and (exported := elan_export(lines)):
        return exported
    timed = (_has_times(cells, places if by_place else None) for _, cells in lines)
    first = next((at for at, found in enumerate(timed) if found), None)
    if first is None:
        raise UnrecognisedError(_NO_ROWS)
    number, cells = lines[first]
    if by_place:
        columns = places
    elif _has_times(cells[:2]):
        columns = {"start": 0, "end": 1, "label": 2}
    elif len(cells) > 3 or split_extension(cells[0])[1]:
        columns = {"recording": 0, "start": 1, "end": 2, "label": 3}
    else:
        columns = {"label": 0, "start": 1, "end": 2}
    columns |= places
    header: list[str] = []
    body = [line for line in lines[:first] if _is_row(line[1], columns)] + lines[first:]
    if first and delimiter != " " and lines[first - 1] not in body[:first]:
        line, names = lines[first - 1]
        header = names if len(names) >= len(cells) else []
        if header and not by_place:
            message = (
                f"{quoted(', '.join(names))} does not name a start and an end. {STATE_COLUMNS}"
            )
            raise type(unrecognised(lines))(message, line)
    if len(lines) - len(body) > bool(header):
        notes.append("the text above its first row is passed over as a title")
    table = Table(header, number, body)
    if not by_place and _could_be_other_numbers(table, columns["end"] or 0):
        refusal = ParseError if not first else type(unrecognised(lines))
        raise refusal(f"it is unclear which numbers are the times. {STATE_COLUMNS}", number)
    if delimiter == " " and (at := columns.get("label")) == max(c or 0 for c in columns.values()):
        table = table._replace(body=[(n, [*row[:at], " ".join(row[at:])]) for n, row in body])
    return table, columns


def _is_row(cells: list[str], columns: Columns) -> bool:
    """Whether a line above the first times is a faulty row or a recording, and not a title."""
    words = WORD.findall(" ".join(cells))
    if len(cells) == 1 and "recording" in columns and split_extension(cells[0])[1]:
        return True
    if any(
        _NEARLY_A_TIME.fullmatch(word) or _FAILED_FORMULA.match(word)
        for word in words[:3] + cells[:2]
    ):
        return not re.fullmatch(r"\d+\.\d+\.\d+|\d\d?:\d\d(:\d\d)?", words[min(len(words), 3) - 1])
    label = words[0 if columns.get("label") == 0 else -1] if words else ""
    shaped = len(words) in (3, 4) and any(map(is_time, words[:2]))
    return (
        _has_times(words[:2])
        or (shaped and len(cells) > 2)
        or (
            len(words) in (3, 4)
            and bool(usual_class(label))
            and (shaped or len(cells) == len(words))
        )
    )


def _could_be_other_numbers(table: Table, end: int) -> bool:
    """Whether the two columns taken for times could be a row number, a colour or a channel."""
    starts, ends, labels, others = (table.values(at) for at in range(end - 1, end + 3))
    numbers = [to_seconds(label) for label in labels if is_time(label)]
    if numbers and is_time(labels[0]) and (any(others) or any((n or 0) % 1 for n in numbers)):
        return True
    if len(table.body) < 2 or not all(map(is_time, starts + ends)):
        return False
    spans = [
        (to_seconds(a) or 0.0, to_seconds(b) or 0.0) for a, b in zip(starts, ends, strict=True)
    ]
    counting = all(map(str.isdigit, starts)) and all(b[0] - a[0] == 1 for a, b in pairwise(spans))
    overlapping = all(b[0] < a[1] for a, b in pairwise(spans))
    colour = len(set(ends)) == 1 and ends[0].isdigit() and not starts[0].isdigit()
    return (counting and overlapping and (bool(numbers) or len(spans) > 2)) or colour


def _is_footer(cells: list[str], table: Table, columns: Columns) -> bool:
    """A last row of totals, or of text that is neither a broken row nor like a recording's name."""
    if (at := columns.get("label")) is not None and any(cells[at : at + 1]) and at:
        return False
    text, *rest = filter(None, cells)
    if _TOTAL.fullmatch(text):
        return True
    words = WORD.findall(text) or [""]
    broken = is_time(words[0]) or WHOLE_ROW.search(text) or _FAILED_FORMULA.match(text)
    if rest or broken or split_extension(text)[1] or usual_class(text):
        return False
    if cells.index(text) != (at := columns.get("recording")) or at is None:
        return not any(map(_NEARLY_A_TIME.fullmatch, words[:2]))
    names = {row[at] for _, row in table.body if len(row) > at and sum(map(bool, row)) > 1}
    prose = {name for name in (text, *names) if " " in name or not name[:1].isalnum()}
    return bool(names) and (all(split_extension(name)[1] for name in names) or prose == {text})


def check_other_columns(table: Table, columns: Columns, stated: str | None) -> list[str]:
    """Passing over a column of labels or of recordings would merge them all. Returns notes."""
    label, notes = columns.get("label"), []
    sure = bool("label=" in (stated or "") or "label" in joined(table.name(label)) or table.tool)
    sure = sure or (label is not None and any(map(usual_class, set(table.values(label)))))
    width = max(len(table.header), len(table.body[0][1])) if table.body else 0
    others = {at: set(table.values(at)) - {""} for at in range(width) if at not in columns.values()}
    for at, values in others.items():
        name = quoted(table.name(at)) if table.name(at) else f"column {at + 1}"
        if not sure and any(map(usual_class, values)):
            raise ParseError(
                f"no column is called label. If {name} holds the labels, add --columns "
                f"label={at + 1}; if not, name the one that does",
                table.line,
            )
        if (
            "recording" not in columns
            and len(values) > 1
            and all(split_extension(v)[1] for v in values)
        ):
            columns["recording"] = at
    for at, values in others.items():
        if "recording" in columns or len(values) < 2 or not (name := joined(table.name(at))):
            continue
        if _SOURCE.fullmatch(name) or (_ITEM.fullmatch(name) and len(values) < len(table.body)):
            raise ParseError(
                f"column {quoted(table.name(at))} varies. If it tells recordings apart, add "
                f"--columns recording={at + 1}; if this is one recording, --columns recording=-",
                table.line,
            )
        if name.startswith("speaker"):
            notes.append(
                f"column {quoted(table.name(at))} varies, but the rows are read as one recording. "
                f"If it tells recordings apart, add --columns recording={at + 1}"
            )
    return notes
