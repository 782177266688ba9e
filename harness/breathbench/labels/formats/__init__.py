"""The table of label formats. A new format is a parser, perhaps a writer, and one entry here."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from breathbench.core.errors import InputError
from breathbench.labels.annotation import (
    Annotation,
    LabelFile,
    NotLabelsError,
    Output,
    ParseError,
    located,
)
from breathbench.labels.formats import delimited, elan, json, lab, nist, subtitles, textgrid
from breathbench.labels.tables.cells import SPREADSHEETS


class Format(NamedTuple):
    title: str
    # The first is the one that is written.
    extensions: tuple[str, ...]
    parse: Callable[[LabelFile], Annotation]
    write: Callable[[Output], str] | None = None
    # How its text starts, so that it is recognised under a general extension such as .txt.
    opening: re.Pattern[str] | None = None
    # Often a transcript that is kept beside the labels, so it gives way to them.
    transcript: bool = False


_TABLES = (".csv", ".tsv", ".tab", ".gt", ".ann")
# The key is what `--format` takes.
FORMATS = {
    "audacity": Format("Table", (".txt",), delimited.parse_delimited, delimited.write_audacity),
    "csv": Format("Table", _TABLES, delimited.parse_delimited, delimited.write_csv),
    "textgrid": Format(
        "TextGrid",
        (".TextGrid",),
        textgrid.parse_textgrid,
        textgrid.write_textgrid,
        textgrid.OPENING,
    ),
    "rttm": Format("RTTM", (".rttm",), nist.parse_rttm, nist.write_rttm),
    "json": Format("JSON", (".json",), json.parse_json, json.write_json),
    "workbook": Format("Workbook", SPREADSHEETS, delimited.parse_workbook),
    "elan": Format("ELAN", (".eaf",), elan.parse_elan),
    "lab": Format("HTK or xlabel", (".lab",), lab.parse_lab),
    "timit": Format("TIMIT", (".phn", ".wrd"), delimited.parse_delimited, transcript=True),
    "ctm": Format("CTM", (".ctm",), nist.parse_ctm, transcript=True),
    "subtitles": Format(
        "Subtitles", (".srt", ".vtt"), subtitles.parse_subtitles, None, subtitles.OPENING, True
    ),
}
# What `--format` takes -> the extension that it writes.
WRITTEN = {name: format.extensions[0] for name, format in FORMATS.items() if format.write}
EXTENSIONS = {name.lower(): format for format in FORMATS.values() for name in format.extensions}

# Well-known formats that are not read: their extensions or names -> what they are, and the way out.
_UNREAD = {
    ".aup .aup3": "an Audacity project. Choose File > Export > Labels",
    ".rpp": "a Reaper project. Export its regions as CSV",
    ".sesx": "an Audition session. Export its markers as CSV",
    ".boris": "a BORIS project. Export its aggregated events",
    ".sv .svl": "a Sonic Visualiser file. Export the annotation layer as CSV",
    ".trs": "a Transcriber file. Import it into ELAN and save it as .eaf",
    ".cha": "a CLAN transcript. Import it into ELAN and save it as .eaf",
    ".exb": "an EXMARaLDA transcription. Export it as a TextGrid",
    ".par": "a BAS Partitur file. Convert it to a TextGrid",
    ".collection .intervaltier": "a Praat object. Save its labels as a TextGrid",
    ".mlf": "an HTK master label file. Split it into .lab files with HLEd",
    "segments": "Kaldi's segments. Call it segments.txt, and add "
    '--columns "-,recording,start,end"',
    ".stm": "a NIST STM transcript. Convert it to RTTM or CSV",
    ".uem": "a NIST UEM, the time to score. Keep it beside the reference's RTTM, and name that",
    ".ass .ssa .sbv .ttml .lrc": "a kind of subtitles that is not read. Convert it to SubRip",
    ".jams": "a JAMS file. Convert it with jams_to_lab",
    ".jsonl": "JSON Lines. Save its segments as CSV, or as one JSON list",
    ".mat": "a MATLAB file. Save its labels with writetable",
    ".numbers": "a Numbers spreadsheet. Export it as Excel or CSV",
    ".npy .npz .pkl .h5 .parquet .rds": "a binary table. Save its labels as CSV",
    ".doc .docx .odt .rtf .pdf": "a document. Save its table as CSV",
}
UNREAD = {name: what for names, what in _UNREAD.items() for name in names.split()}


def format_of(path: Path) -> Format | None:
    return EXTENSIONS.get(path.suffix.lower())


def parse_file(file: LabelFile) -> tuple[Format, Annotation]:
    """A file in any format. One with an unknown extension is read as a table."""
    if what := UNREAD.get((file.path.suffix or file.path.name).lower()):
        raise NotLabelsError(f"{file.path}: is {what}.")
    format = format_of(file.path) or FORMATS["csv"]
    if format.parse is delimited.parse_delimited:
        if found := delimited.parse_audacity(file):
            return format, found
        others = (f for f in FORMATS.values() if f.opening and f.opening.match(file.text))
        format = next(others, format)
    try:
        return format, format.parse(file)
    except ParseError as error:
        kind = NotLabelsError if isinstance(error, NotLabelsError) else InputError
        raise kind(located(file.path, error.place, error)) from error
