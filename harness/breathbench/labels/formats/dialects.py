"""Tables that particular tools export, whose columns do not mean what their names suggest."""

import re
from collections.abc import Callable
from math import isclose

from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.cells import Line
from breathbench.labels.classes import usual_class
from breathbench.labels.columns import Columns, joined
from breathbench.labels.pairing import split_extension
from breathbench.labels.rows import Table
from breathbench.labels.times import is_rate, parse_time, to_seconds

# The forms in which ELAN writes a time, in its order: hh:mm:ss.ms, ss.msec, msec and frames.
_ELAN_FORMS = [
    re.compile(form) for form in (r"(\d+:)?\d+:\d\d\.\d+", r"\d+\.\d+", r"\d+", r"[\d:;]{11}")
]
_ELAN_TIME = re.compile(r"(Begin Time|End Time|Duration) - (.*)")
_ELAN_RATES = {"PAL": "25fps", "PAL-50fps": "50fps", "NTSC": "29.97fps"}
# How a line starts, with its cells joined by tabs -> why the file is not read.
_REFUSED = {
    r"#file:.* offset: -?[1-9]": "this ELAN export has a media offset, which its times may or may "
    "not include. Use the .eaf file",
    r"# ?YTID\t": "these are AudioSet's weak labels, which time only the clips. Use strong ones",
    r"Time\tMedia file path\t|Observation id\t.*\tTime\t": "these are BORIS's tabular events. "
    "Export them as aggregated events",
    "#!MLF!#": "this is an HTK master label file. Split it into .lab files with HLEd",
}
_REFUSAL = re.compile("|".join(f"({start})" for start in _REFUSED))


def refuse_known(cells: list[str], line: int) -> None:
    if match := _REFUSAL.match("\t".join(cells)):
        raise ParseError(list(_REFUSED.values())[(match.lastindex or 1) - 1], line)


def standardised(table: Table) -> tuple[Table, str]:
    """A known tool's table with times that count from each recording's start, and its `--columns`.

    Any other table comes back as it is.
    """
    for tool, signature, standardise in _DIALECTS:
        if re.search(signature, "\t".join(table.header), re.IGNORECASE):
            return standardise(table._replace(tool=tool))
    return table, ""


def _column(table: Table, *names: str) -> list[str]:
    """The values of the first of these columns that the table has."""
    header = list(map(joined, table.header))
    return next((table.values(header.index(name)) for name in names if name in header), [])


def _with_columns(table: Table, columns: dict[str, list[str]]) -> Table:
    rows = zip(table.body, *columns.values(), strict=True)
    body = [(place, [*added, *cells]) for (place, cells), *added in rows]
    return table._replace(header=[*columns, *table.header], body=body)


def _audition(table: Table) -> tuple[Table, str]:
    forms = set(_column(table, "timeformat")) or {"decimal"}
    form = forms.pop()
    if forms or not (is_rate(form) or form.casefold() == "decimal"):
        raise ParseError(
            f"Audition's time format {quoted(form)} is not read. Export the markers with the time "
            "display set to Decimal",
            table.line,
        )
    return table._replace(unit=form if is_rate(form) else "s"), "label=Name"


def _reaper(table: Table) -> tuple[Table, str]:
    """A marker, `M1`, is a point; a region, `R1`, has an end."""
    body = [
        (place, [*cells[:3], *cells[2:3]] if re.fullmatch(r"M\d+", cells[0]) else cells)
        for place, cells in table.body
    ]
    return table._replace(body=body), "label=Name"


def _raven(table: Table) -> tuple[Table, str]:
    """Begin Time counts across a sequence of files, and File Offset within one of them."""
    files, offsets = _column(table, "beginpath", "beginfile"), _column(table, "fileoffsets")
    begins, ends = _column(table, "begintimes"), _column(table, "endtimes")
    if (len(set(files)) > 1 and not offsets) or (offsets and not files and offsets != begins):
        raise ParseError(
            "this Raven table spans several files. Add the measurements Begin File and File Offset",
            table.line,
        )
    known = ""
    if files and offsets:
        times = zip(table.body, begins, ends, strict=True)
        lengths = [repr(parse_time(b, at) - parse_time(a, at)) for (at, _), a, b in times]
        table = _with_columns(table, {"End - Begin (s)": lengths})
        known = "start=File Offset (s),duration=End - Begin (s),"
    if files:
        known += f"recording=Begin {'Path' if _column(table, 'beginpath') else 'File'}"
    # A selection is listed once for each view, such as the waveform and the spectrogram.
    keys = zip(_column(table, "selection") or range(len(begins)), begins, ends, strict=True)
    body = list(dict(zip(keys, table.body, strict=True)).values())
    return table._replace(body=body), known.strip(",")


def _boris(table: Table) -> tuple[Table, str]:
    files = _column(table, "mediafile", "mediafilename")
    pairs = set(zip(_column(table, "observationid"), files, strict=False))
    if any(re.search(r"[;|]", file) for file in files) or len(pairs) != len(dict(pairs)):
        raise ParseError(
            "an observation in this BORIS export spans several media files, and its times count "
            "across them. Make an observation for each file",
            table.line,
        )
    if len(pairs) != len(set(files)):
        raise ParseError("a media file has several BORIS observations. Export one", table.line)
    names = [re.sub(r"^[Pp]layer #\d+: ?", "", file) for file in files]
    source = names if names and all(names) else _column(table, "observationid")
    return _with_columns(table, {"Media": source}), "recording=Media"


def _elan(table: Table) -> tuple[Table, str]:
    """With a header, ELAN gives each tier a column."""
    times = {at: m for at, name in enumerate(table.header) if (m := _ELAN_TIME.fullmatch(name))}
    if not times or _column(table, "annotation"):
        return table, ""
    # A time's first form, which is frames only if there is no other.
    first = {match[1]: at for at, match in reversed(times.items())}
    files = _column(table, "filepath", "file") or [""] * len(table.body)
    tiers = [
        (at, name)
        for at, name in enumerate(table.header)
        if at not in times and name not in ("File", "File Path", "")
    ]
    body = []
    for (place, cells), file in zip(table.body, files, strict=True):
        cells = cells + [""] * len(table.header)
        marked = [(tier, cells[at]) for at, tier in tiers if cells[at]]
        # An annotation without text shows its tier only if there is no other.
        for tier, label in marked or [(tiers[0][1] if len(tiers) == 1 else "", "")]:
            row = [tier, label, *(cells[at] for at in first.values()), file.removesuffix(".eaf")]
            body.append((place, row))
    header = ["Tier", "Annotation", *(table.header[at] for at in first.values())]
    header = [re.sub(" - (PAL|NTSC).*", "", name) for name in header] + ["File"] * any(files)
    unit = _ELAN_RATES.get(times[min(times)][2])
    return table._replace(header=header, body=body, unit=unit), ""


def elan_export(lines: list[Line]) -> tuple[Table, Columns] | None:
    """ELAN's export without a header, if every row is certainly of that shape.

    A row is the tier and the participant (both optional), the begin, the end and perhaps the
    duration, the label, and perhaps the file. Each time comes in every form that the user ticked.
    """
    rows = [cells for _, cells in lines]
    # A spreadsheet saves 1.0 as 1, so the row with the most decimals shows the forms best.
    fullest = max(
        rows[:50], key=lambda row: [_elan_form(cell) for cell in row].count(1), default=[]
    )
    for lead in range(3):
        forms = [_elan_form(cell) for cell in fullest[lead:]]
        count = next((at for at in range(1, len(forms)) if not 0 <= forms[at - 1] < forms[at]), 0)
        for times in (3, 2) if count and forms[0] >= 0 else ():
            if not all(_elan_row(row[lead:], forms[:count], times) for row in rows):
                continue
            tiers = {row[0] for row in rows} if lead else set()
            named = lead == 2 and (times == 3 or not all(row[1] for row in rows))
            named = named or "default" in tiers
            named = named or (lead + times > 3 and any(map(usual_class, tiers)))
            sure = named or count > 1 or (lead + times > 3 and forms[0] == 0)
            if any(split_extension(tier)[1] for tier in tiers):
                return None
            if not (sure or (times == 3 and len(tiers) < 2 and forms[0] != 2)):
                return None
            label = lead + count * times
            columns: Columns = {"tier": 0} if lead else {}
            columns |= {"start": lead, "end": lead + count, "label": label}
            if all(len(row) > label + 1 and row[-1].endswith(".eaf") for row in rows):
                columns["recording"] = label + 1
                lines = [(n, [*row[: label + 1], row[-1][:-4]]) for n, row in lines]
            unit = ("s", "s", "ms", None)[forms[0]]
            return Table([], lines[0][0], lines, "ELAN", unit), columns
    return None


def _elan_form(cell: str) -> int:
    return next((at for at, form in enumerate(_ELAN_FORMS) if form.fullmatch(cell)), -1)


def _elan_row(cells: list[str], forms: list[int], times: int) -> bool:
    """Whether a row's times are in these forms, the forms agree, and a duration adds up."""
    pairs = list(zip(map(_elan_form, cells), forms * times, strict=False))
    if len(pairs) < len(forms) * times or any(a != b and (a, b) != (2, 1) for a, b in pairs):
        return False
    units = [(1.0, 1.0, 1e-3, 1 / 25)[form] for form in forms] * times
    seconds = [to_seconds(cell, unit) or 0.0 for cell, unit in zip(cells, units, strict=False)]
    begin, end, *duration = seconds[:: len(forms)]
    # Frames are coarser than the other forms, and their rate is not given.
    slack = [1.0 if form == 3 else 0.002 for form in forms]
    agree = all(isclose(begin, seconds[at], abs_tol=slack[at]) for at in range(len(forms)))
    return agree and all(isclose(begin + length, end, abs_tol=slack[0]) for length in duration)


# The tool, a pattern for its header with the names joined by tabs, and how to read it.
_DIALECTS: list[tuple[str, str, Callable[[Table], tuple[Table, str]]]] = [
    ("Audition", r"^Name\tStart\tDuration\tTime Format", _audition),
    ("Reaper", r"^#\tName\tStart\tEnd", _reaper),
    ("Raven", r"Begin.Time\W+s\b.*End.Time\W+s\b", _raven),
    ("BORIS", r"Observation id.*\tBehavior\t.*Start \(s\)", _boris),
    ("AudioSet", r"segment_id\tstart_time_seconds", lambda table: (table, "recording=segment_id")),
    ("ELAN", r"(Begin|End) Time - ", _elan),
]
