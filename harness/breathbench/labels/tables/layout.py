"""Finding the header and the rows among a table's lines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice, pairwise

from breathbench.core.problems import quoted
from breathbench.labels.annotation import Annotation, NotLabelsError, ParseError
from breathbench.labels.classes import usual_class
from breathbench.labels.options import Reading
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.cells import Line
from breathbench.labels.tables.columns import (
    TIMES,
    Columns,
    Stated,
    has_times,
    named_columns,
    placed,
    stated_columns,
)
from breathbench.labels.tables.dialects import elan_without_header, refuse_known, standardise
from breathbench.labels.tables.table import WHOLE_ROW, Table, check_other_columns, read_rows
from breathbench.labels.times import UNITS, is_time, to_seconds

# A title and the header come within this many lines, and a footer has at most this many.
TOP, _FOOTER = 50, 10
WORD = re.compile(r'[^\s;|,"]+')
STATE_COLUMNS = "Say what the columns hold, as in --columns -,start,end,label"
_NO_ROWS = f"no rows of start, end and label were found. {STATE_COLUMNS}"
_NAME = re.compile(r'[^\s;|,"#(\[]+(?: *[(\[]\w+[)\]])?')
_FRACTION = re.compile(r"[\d:]*[.,]\d+")
# `#REF!`, `#N/A` and `####`, in any language.
_FAILED_FORMULA = re.compile(r"#(#{3,}|N/?[ADVB]|[^\sa-z]+[!?])")
# How a faulty row starts: with that, or with a time that may be mistyped, such as `O.5`.
_FAULTY_ROW = re.compile(rf"{_FAILED_FORMULA.pattern}|[\dOoIl]*[.,][\dOoIl]+(?![\w.])")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def parse_table(
    splits: Mapping[str, Iterable[Line]], words: Iterable[Line], reading: Reading
) -> Annotation:
    """The first delimiter's lines that hold labels. If none do, `words` show what is wrong."""
    for delimiter, lines in splits.items():
        with suppress(NotLabelsError):
            return parse_lines(lines, delimiter, reading)
    raise unrecognised(words)


def parse_lines(lines: Iterable[Line], delimiter: str, reading: Reading) -> Annotation:
    """A NotLabelsError may also mean that the lines are split at the wrong delimiter."""
    remaining = iter(lines)
    top = list(islice(remaining, TOP))
    refuse_known(top)
    # `--columns` gives either the times' positions, which must fit, or changes to what is found.
    stated = stated_columns(reading.columns)
    places, changes = placed(stated), stated
    if has_times(places):
        changes = {}
        if not any(_has_times(cells, places) for _, cells in top):
            places = {}
    if header := _header(top, delimiter, changes, by_place=has_times(places)):
        table = _below_header(header, [*top, *remaining], delimiter)
        table.columns = _by_header(table, changes, places)
    elif has_times(places) or any(_has_times(cells) or _has_times(cells[2:]) for _, cells in top):
        table = _without_header([*top, *remaining], delimiter, places)
    else:
        raise NotLabelsError(_NO_ROWS)
    by_place = table.columns is places
    fits = len(placed(changes, table.header)) == len(changes) if changes else by_place
    if stated and not fits:
        table.notes.append("--columns does not fit this file, so it is read without")
    body, shortest = list(table.body), max(1, len(table.body) - _FOOTER)
    while len(body) > shortest and _is_footer(body[-1][1], table):
        table.notes.append(f"{quoted(' '.join(body.pop()[1]).strip())} is passed over as a footer")
    table.body = body
    if not by_place:
        check_other_columns(table, changes)
    return read_rows(table, reading.time_unit)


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
    return NotLabelsError(_NO_ROWS)


def _has_times(cells: Sequence[str], columns: Columns | None = None) -> bool:
    """Whether these columns hold times; by default, two of the first three that are adjacent."""
    if not (columns and has_times(columns)):
        return any(is_time(one) and is_time(other) for one, other in pairwise(cells[:3]))
    places = (columns[role] or 0 for role in TIMES if role in columns)
    return all(at < len(cells) and is_time(cells[at]) for at in places)


def _is_comment(cells: Sequence[str]) -> bool:
    """A row that starts with `#`, unless that is a failed formula or a recording's name."""
    if cells[0][:1] != "#" or _FAILED_FORMULA.fullmatch(cells[0]):
        return False
    return cells[0] == "#" or not _has_times(cells[1:3])


def _header(top: list[Line], delimiter: str, changes: Stated, by_place: bool) -> Line | None:
    """The first line that names a start and an end."""
    for (number, cells), (_, below) in pairwise([*top, (0, [])]):
        if _has_times(cells):
            continue
        # A header may be a comment, or be typed with spaces above rows that have tabs.
        words = _NAME.findall(" ".join(cells))
        fits = len(words) == len(below) and _has_times(below)
        for names in [words] if delimiter == " " else [cells, words] if fits else [cells]:
            try:
                if named_columns(names, number, placed(changes, names)):
                    return number, names
            except ParseError:
                # Its names are ambiguous, which `--columns` or a known tool's layout may settle.
                return None if by_place else (number, names)
    return None


def _below_header(header: Line, lines: list[Line], delimiter: str) -> Table:
    line, names = header
    written, body = dict(lines)[line], []
    for number, cells in lines:
        if number < line and _has_times(cells[:2]):
            raise ParseError("this row is above the header. Move the header to the top", number)
        ruled = not "".join(cells).strip("-:=`")
        # Files that were joined end to end repeat their header.
        if number > line and cells != written and not (ruled or _is_comment(cells)):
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
    # Cells beside the table are remarks, unless they show that the row was split wrongly.
    for number, cells in body:
        beside = len(cells) > len(names) and cells[len(names)]
        if beside and (delimiter in ", " or all(map(is_time, cells[: len(names)][-3:]))):
            raise ParseError(
                "this row has more cells than the header has names. Name every column, "
                "and put quotes around a cell that holds a comma",
                number,
            )
    return Table(names, line, body)


def _by_header(table: Table, changes: Stated, places: Columns) -> Columns:
    """Positions are meant for some other file if the header puts the times elsewhere."""
    if has_times(places):
        named = named_columns(table.header, table.line, {})
        if all(named.get(role) == places.get(role) for role in TIMES):
            return places
    given = standardise(table) | placed(changes, table.header)
    if not (columns := named_columns(table.header, table.line, given)):
        raise ParseError(_NO_ROWS, table.line)
    return columns


def _without_header(lines: list[Line], delimiter: str, places: Columns) -> Table:
    """`start end label`, `recording start end label`, `label start end`, or as the user says."""
    # Audacity writes a label's frequency range on a row that starts with a backslash.
    lines = [line for line in lines if line[1][0] != "\\" and not _is_comment(line[1])]
    # pandas numbers the columns that have no names.
    if len(lines) > 1 and lines[0][1] == [str(at) for at in range(max(len(lines[1][1]), 3))]:
        del lines[0]
    by_place = has_times(places)
    if not by_place and delimiter != " " and (elan := elan_without_header(lines)):
        return elan
    first = next((at for at, line in enumerate(lines) if _has_times(line[1], places)), None)
    if first is None:
        raise NotLabelsError(_NO_ROWS)
    number, cells = lines[first]
    if by_place:
        columns = places
    elif _has_times(cells[:2]):
        columns = {"start": 0, "end": 1, "label": 2, **places}
    elif len(cells) > 3 or split_extension(cells[0])[1]:
        columns = {"recording": 0, "start": 1, "end": 2, "label": 3, **places}
    else:
        columns = {"label": 0, "start": 1, "end": 2, **places}
    titles = [line for line in lines[:first] if _is_title(line[1], columns)]
    body = [line for line in lines[:first] if line not in titles] + lines[first:]
    table = Table([], number, body, columns)
    if titles and delimiter != " " and len(titles[-1][1]) >= len(cells):
        line, table.header = titles.pop()
        if not by_place:
            message = f"{quoted(', '.join(table.header))} does not name a start and an end"
            raise type(unrecognised(lines))(f"{message}. {STATE_COLUMNS}", line)
    if titles:
        table.notes.append("the text above its first row is passed over as a title")
    if not by_place:
        _check_times(table, columns["end"] or 0)
    if delimiter == " " and (at := columns.get("label")) == max(c or 0 for c in columns.values()):
        table.body = [(line, [*words[:at], " ".join(words[at:])]) for line, words in body]
    return table


def _check_times(table: Table, end: int) -> None:
    """Without a header, the start and end could be a row number, a channel or xlabel's colour."""
    starts, ends, labels, others = (table.values(at) for at in range(end - 1, end + 3))
    third = is_time(labels[0]) and (any(others) or not all(map(str.isdigit, filter(None, labels))))
    colour = set(ends[1:]) == {ends[0]} and ends[0].isdigit() and not starts[0].isdigit()
    counting = len(starts) > (1 if is_time(labels[0]) else 2) and all(
        now.isdecimal()
        and following == str(int(now[:9]) + 1)
        and (to_seconds(until) or 0) > int(following)
        for (now, following), until in zip(pairwise(starts), ends, strict=False)
    )
    if third or counting or colour:
        raise ParseError(f"it is unclear which numbers are the times. {STATE_COLUMNS}", table.line)


def _is_title(cells: list[str], columns: Columns) -> bool:
    """Whether a line above the first times is neither a faulty row nor a recording's name."""
    words = WORD.findall(" ".join(cells)) or [""]
    named = "recording" in columns and len(cells) == 1 and split_extension(cells[0])[1]
    faulty = any(map(_FAULTY_ROW.match, cells[:3])) or _has_times(words[:2])
    label = words[0 if columns.get("label") == 0 else -1]
    shaped = len(cells) in (3, 4) and (usual_class(label) or any(map(is_time, cells[:2])))
    return not (named or faulty or shaped)


def _is_footer(cells: list[str], table: Table) -> bool:
    """A last row of totals, or of text that is neither a faulty row nor like a recording's name."""
    if (at := table.columns.get("label")) and any(cells[at : at + 1]):
        return False
    text, *rest = filter(None, cells)
    if _TOTAL.fullmatch(text):
        return True
    faulty = _FAULTY_ROW.match(text) or is_time(text.split()[0]) or WHOLE_ROW.search(text)
    if rest or faulty or split_extension(text)[1] or usual_class(text):
        return False
    if (at := table.columns.get("recording")) is None or cells.index(text) != at:
        return True
    names = {row[at] for _, row in table.body if len(row) > at and sum(map(bool, row)) > 1}
    prose = {name for name in (text, *names) if " " in name or not name[:1].isalnum()}
    return bool(names) and (all(split_extension(name)[1] for name in names) or prose == {text})
