"""Tables that particular tools export, whose columns do not mean what their names suggest."""

import re
from collections.abc import Callable

from breathbench.core.problems import quoted
from breathbench.labels.annotation import ParseError
from breathbench.labels.tables import elan_export
from breathbench.labels.tables.rows import Table
from breathbench.labels.times import is_rate, parse_time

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


def refuse_known(cells: list[str], line: int) -> None:
    if match := _REFUSAL.match("\t".join(cells)):
        raise ParseError(list(_REFUSED.values())[(match.lastindex or 1) - 1], line)


def standardised(table: Table) -> tuple[Table, str]:
    """A known tool's table with times that count from each recording's start, and its `--columns`.

    Any other table comes back as it is.
    """
    for tool, signature, standardise in _DIALECTS:
        if re.match(signature, "\t".join(table.header), re.IGNORECASE):
            return standardise(table._replace(tool=tool))
    return table, ""


def _with_columns(table: Table, columns: dict[str, list[str]]) -> Table:
    rows = zip(table.body, *columns.values(), strict=True)
    body = [(place, [*added, *cells]) for (place, cells), *added in rows]
    return table._replace(header=[*columns, *table.header], body=body)


def _audition(table: Table) -> tuple[Table, str]:
    forms = set(table.column("timeformat")) or {"decimal"}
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
    kinds, body = table.values(table.header.index("#")), []
    for (place, written), kind in zip(table.body, kinds, strict=True):
        cells = dict(zip(table.header, written, strict=False))
        if re.fullmatch(r"M\d+", kind):
            cells |= {"End": cells.get("Start", ""), "Length": "0"}
        body.append((place, [cells.get(name, "") for name in table.header]))
    return table._replace(body=body), "label=Name"


def _raven(table: Table) -> tuple[Table, str]:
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
    known = ""
    if files and offsets:
        times = zip(table.body, begins, ends, strict=True)
        lengths = [repr(parse_time(b, at) - parse_time(a, at)) for (at, _), a, b in times]
        table = _with_columns(table, {"End - Begin (s)": lengths})
        known = "start=File Offset (s),duration=End - Begin (s),"
    if files:
        known += f"recording=Begin {'Path' if table.column('beginpath') else 'File'}"
    # A selection is listed once for each view, such as the waveform and the spectrogram.
    keys = zip(table.column("selection") or range(len(begins)), begins, ends, strict=True)
    body = list(dict(zip(keys, table.body, strict=True)).values())
    return table._replace(body=body), known.strip(",")


def _boris(table: Table) -> tuple[Table, str]:
    files = table.column("mediafile", "mediafilename")
    pairs = set(zip(table.column("observationid"), files, strict=False))
    if any(re.search(r"[;|]", file) for file in files) or len(pairs) != len(dict(pairs)):
        raise ParseError(
            "an observation in this BORIS export spans several media files, and its times count "
            "across them. Make an observation for each file",
            table.line,
        )
    if len(pairs) != len(set(files)):
        raise ParseError("a media file has several BORIS observations. Export one", table.line)
    names = [re.sub(r"^[Pp]layer #\d+: ?", "", file) for file in files]
    source = names if names and all(names) else table.column("observationid")
    if len(source) < len(table.body):
        raise ParseError("this BORIS table's columns cannot be told apart. Export it again")
    return _with_columns(table, {"Media": source}), "recording=Media"


# The tool, a pattern for its header with the names joined by tabs, and how to read it.
_DIALECTS: list[tuple[str, str, Callable[[Table], tuple[Table, str]]]] = [
    ("Audition", r"(?=.*\bName\b).*\bTime Format\b", _audition),
    ("Reaper", r"(?=.*\bName\b)(?=.*\bStart\b)(^|.*\t)#(\t|$)", _reaper),
    ("Raven", r".*Begin.Time\W+s\b.*End.Time\W+s\b", _raven),
    ("BORIS", r"(?=.*Observation id)(?=.*\bBehavior\b).*Start \(s\)", _boris),
    (
        "AudioSet",
        r"(?=.*segment_id).*start_time_seconds",
        lambda table: (table, "recording=segment_id"),
    ),
    ("ELAN", r".*(Begin|End) Time - ", elan_export.with_header),
]
