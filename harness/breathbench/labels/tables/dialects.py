"""Tables that particular tools export, whose columns do not mean what their names suggest."""

import re
from collections.abc import Callable, Iterable
from math import isclose

from breathbench.core.errors import listing
from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.classes import usual_class
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.cells import Line
from breathbench.labels.tables.columns import Columns, placed
from breathbench.labels.tables.table import Table
from breathbench.labels.times import is_rate, parse_time, to_seconds

# How a line starts, with its cells joined by tabs -> why the file is not read.
_REFUSED = {
    r"#file:.* offset: -?[1-9]": "this ELAN export has a media offset, which its times may or may "
    "not include. Use the .eaf file",
    r"# ?YTID\t": "these are AudioSet's weak labels, which time only the clips. Use strong ones",
    r"Time\tMedia file path\t|Observation id\t.*\tTime\t": "these are BORIS's tabular events. "
    "Export them as aggregated events",
    r"(?:.*\t)?annotation_id\tannotator\t": "this is Label Studio's CSV. Export it as JSON",
    r"SPEAKER\t.*\t<NA>\t": "this is RTTM. Give it the extension .rttm",
    "#!MLF!#": "this is an HTK master label file. Split it into .lab files with HLEd",
}
_REFUSAL = re.compile("|".join(f"({start})" for start in _REFUSED))

# ELAN writes each time in every form that the user ticked, in this order: hh:mm:ss.ms, ss.msec,
# msec and hh:mm:ss:frames.
_CLOCK, _SECONDS, _MSEC, _FRAMES = range(4)
_FORMS = re.compile(r"((?:\d+:)?\d+:\d\d\.\d+)|(\d+\.\d+)|(\d+)|([\d:;]{11})")
_TIME_COLUMN = re.compile(r"(Begin Time|End Time|Duration) - (.*)")
_RATES = {"PAL": "25fps", "PAL-50fps": "50fps", "NTSC": "29.97fps"}


def refuse_known(lines: Iterable[Line]) -> None:
    for number, cells in lines:
        if match := _REFUSAL.match("\t".join(cells)):
            raise ParseError(list(_REFUSED.values())[(match.lastindex or 1) - 1], number)


def standardise(table: Table) -> Columns:
    """Make a known tool's times count from each recording's start, and say where its roles are."""
    for tool, signature, rewrite in _DIALECTS:
        if re.match(signature, "\t".join(table.header), re.IGNORECASE):
            table.tool = tool
            return placed(rewrite(table), table.header)
    return {}


def _add_column(table: Table, name: str, values: list[str]) -> None:
    """It comes last, so that the others keep the numbers that `--columns` gives them."""
    width = len(table.header)
    for (_, cells), value in zip(table.body, values, strict=True):
        cells[width:] = [*[""] * (width - len(cells)), value]
    table.header = [*table.header, name]


def _audition(table: Table) -> dict[str, str]:
    form, *others = forms = sorted(set(table.column("timeformat"))) or ["decimal"]
    if others or not (is_rate(form) or form.casefold() == "decimal"):
        raise ParseError(
            f"Audition's time format {listing(map(quoted, forms))} is not read. Export the markers "
            "with the time display set to Decimal",
            table.line,
        )
    table.unit = form if is_rate(form) else "s"
    return {"label": "Name"}


def _reaper(table: Table) -> dict[str, str]:
    """A marker, `M1`, is a point; a region, `R1`, has an end."""
    for _, written in table.body:
        cells = dict(zip(table.header, written, strict=False))
        if re.fullmatch(r"M\d+", cells.get("#", "")):
            cells |= {"End": cells.get("Start", ""), "Length": "0"}
        written[:] = [cells.get(name, "") for name in table.header]
    return {"label": "Name"}


def _raven(table: Table) -> dict[str, str]:
    """Begin Time counts across a sequence of files, and File Offset within one of them."""
    files, offsets = table.column("beginpath", "beginfile"), table.column("fileoffsets")
    begins, ends = table.column("begintimes"), table.column("endtimes")
    if table.body and not (begins and ends):
        raise ParseError("this Raven table's columns cannot be told apart. Export it again")
    if (len(set(files)) > 1 and not offsets) or (offsets and not files and offsets != begins):
        raise ParseError(
            "this Raven table spans several files. Add the measurements Begin File and File Offset",
            table.line,
        )
    roles = {}
    if files and offsets:
        times = zip(table.body, begins, ends, strict=True)
        lengths = [repr(parse_time(b, at) - parse_time(a, at)) for (at, _), a, b in times]
        _add_column(table, "End - Begin (s)", lengths)
        roles = {"start": "File Offset (s)", "duration": "End - Begin (s)"}
    if files:
        roles["recording"] = "Begin Path" if table.column("beginpath") else "Begin File"
    # A selection is listed once for each view, such as the waveform and the spectrogram.
    keys = zip(table.column("selection") or range(len(begins)), begins, ends, strict=True)
    table.body = list(dict(zip(keys, table.body, strict=True)).values())
    return roles


def _boris(table: Table) -> dict[str, str]:
    files, observations = table.column("mediafile", "mediafilename"), table.column("observationid")
    if table.body and not observations:
        raise ParseError("this BORIS table's columns cannot be told apart. Export it again")
    pairs = set(zip(observations, files, strict=False))
    if any(re.search(r"[;|]", file) for file in files) or len(pairs) != len(dict(pairs)):
        raise ParseError(
            "an observation in this BORIS export spans several media files, and its times count "
            "across them. Make an observation for each file",
            table.line,
        )
    if len(pairs) != len(set(files)):
        raise ParseError("a media file has several BORIS observations. Export one", table.line)
    names = [re.sub(r"^[Pp]layer #\d+: ?", "", file) for file in files]
    _add_column(table, "Media", names if names and all(names) else observations)
    return {"recording": "Media"}


def _elan(table: Table) -> dict[str, str]:
    """A column for each tier becomes a row for each annotation."""
    times = {at: m for at, name in enumerate(table.header) if (m := _TIME_COLUMN.fullmatch(name))}
    if not times or table.column("annotation"):
        return {}
    # Each time's first form, which is frames only if there is no other.
    first = {match[1]: at for at, match in reversed(times.items())}.values()
    files = table.column("filepath", "file") or [""] * len(table.body)
    names = {at: name for at, name in enumerate(table.header) if at not in times}
    tiers = {at: name for at, name in names.items() if name not in ("File", "File Path", "")}
    # An annotation without text shows its tier only if there is no other.
    unmarked = [("".join(tiers.values()) if len(tiers) == 1 else "", "")]
    body = []
    for (place, written), file in zip(table.body, files, strict=True):
        cells = written + [""] * len(table.header)
        for mark in [(tier, cells[at]) for at, tier in tiers.items() if cells[at]] or unmarked:
            body.append((place, [*mark, *(cells[at] for at in first), file.removesuffix(".eaf")]))
    header = [re.sub(" - (PAL|NTSC).*", "", table.header[at]) for at in first]
    table.header = ["Tier", "Annotation", *header, *(["File"] if any(files) else [])]
    table.body, table.unit = body, _RATES.get(times[min(times)][2])
    return {}


# The tool, a pattern for its header with the names joined by tabs, and a function that rewrites
# its table and names the columns whose roles their names do not tell.
_DIALECTS: list[tuple[str, str, Callable[[Table], dict[str, str]]]] = [
    ("Audition", r"(?=.*\bName\b).*\bTime Format\b", _audition),
    ("Reaper", r"(?=.*\bName\b)(?=.*\bStart\b)(^|.*\t)#(\t|$)", _reaper),
    ("Raven", r".*Begin.Time\W+s\b.*End.Time\W+s\b", _raven),
    ("BORIS", r"(?=.*Observation id)(?=.*\bBehavior\b).*Start \(s\)", _boris),
    ("AudioSet", r"(?=.*segment_id).*start_time_seconds", lambda _: {"recording": "segment_id"}),
    ("ELAN", r".*(Begin|End) Time - ", _elan),
]


def elan_without_header(lines: list[Line]) -> Table | None:
    """ELAN's export with a row for each annotation, if no other layout could be meant.

    A row is the tier and the participant (both optional), the begin, the end and perhaps the
    duration, the label, and perhaps the file.
    """
    rows = [cells for _, cells in lines]
    if not (rows and len(rows[0]) > 3 and (shape := _shape(rows))):
        return None
    lead, forms, times = shape
    names = {tuple(row[:lead]) for row in rows}
    tiers = {row[0] for row in rows} if lead else set()
    # `recording start end label` and `recording speaker start end label` have the same shapes.
    longer = lead + times > 3
    certain = (
        len(forms) > 1
        or "default" in tiers
        or (len(tiers) == 1 and times == 3)
        or (lead == 2 and (times == 3 or not all(row[1] for row in rows)))
        or (longer and (forms == [_CLOCK] or any(map(usual_class, tiers))))
    )
    harmless = (len(names) == 1 and (longer or times == 3)) or (
        lead and all(map(usual_class, tiers))
    )
    if any(split_extension(tier)[1] for tier in tiers) or not (certain or harmless):
        return None
    label = lead + len(forms) * times
    if not certain and any(_form(cell) == _SECONDS for cell in rows[0][label : label + 1]):
        return None
    columns: Columns = {"tier": 0} if lead else {}
    columns |= {"start": lead, "end": lead + len(forms), "label": label}
    if all(len(row) > label + 1 and row[-1].endswith(".eaf") for row in rows):
        columns["recording"] = label + 1
        lines = [(n, [*row[: label + 1], row[-1].removesuffix(".eaf")]) for n, row in lines]
    unit = {_CLOCK: "s", _SECONDS: "s", _MSEC: "ms"}.get(forms[0]) if certain else None
    return Table([], lines[0][0], lines, columns, "ELAN" if certain else "", unit)


def _shape(rows: list[list[str]]) -> tuple[int, list[int], int] | None:
    """How many cells come before the times, the forms of each time, and how many times follow."""
    # A spreadsheet saves 1.0 as 1, so the row with the most decimals shows the forms best.
    forms = [*map(_form, max(rows, key=lambda row: "".join(row[:-1]).count(".")))]
    lead = next((at for at, form in enumerate(forms[:3]) if form >= 0), 3)
    stop = next((at for at in range(lead + 1, len(forms)) if forms[at] <= forms[at - 1]), 0)
    for times in (3, 2) if lead < 3 and stop else ():
        if all(_fits(row[lead:], forms[lead:stop], times) for row in rows):
            return lead, forms[lead:stop], times
    return None


def _form(cell: str) -> int:
    return (match.lastindex or 0) - 1 if (match := _FORMS.fullmatch(cell)) else -1


def _fits(cells: list[str], forms: list[int], times: int) -> bool:
    """Whether a row's times are in these forms, the forms agree, and a duration adds up."""
    pairs = list(zip(map(_form, cells), forms * times, strict=False))
    if len(pairs) < len(forms) * times or any(
        a != b and (a, b) != (_MSEC, _SECONDS) for a, b in pairs
    ):
        return False
    units = [{_MSEC: 1e-3, _FRAMES: 1 / 25}.get(form, 1.0) for form in forms] * times
    seconds = [to_seconds(cell, unit) or 0.0 for cell, unit in zip(cells, units, strict=False)]
    begin, end, *duration = seconds[:: len(forms)]
    # Frames are coarser than the other forms, and their rate is not given.
    slack = [1.0 if form == _FRAMES else 0.002 for form in forms]
    agree = all(isclose(begin, seconds[at], abs_tol=slack[at]) for at in range(len(forms)))
    return agree and all(isclose(begin + length, end, abs_tol=slack[0]) for length in duration)
