"""NIST's RTTM: type, file, channel, start, duration, word, subtype, name and more."""

from urllib.parse import unquote

from breathbench.core.problems import quoted
from breathbench.core.segments import IGNORE, SPEECH
from breathbench.labels.annotation import Annotation, ParseError, Row
from breathbench.labels.times import parse_time

# A row's type -> the field that holds its label, or the label itself.
_LABELS: dict[str, int | str] = {
    "SPEAKER": 7,
    "NON-LEX": 6,
    "NON-SPEECH": 6,
    "LEXEME": SPEECH,
    "NOSCORE": IGNORE,
}
# These describe speakers, or the structure of what was said. They mark no sound.
_METADATA = ("SPKR-INFO", "SEGMENT", "NO_RT_METADATA", "FILLER", "EDIT", "IP", "SU", "CB", "A/P")
# What pyannote writes for audio that it was given as samples.
_NAMELESS = ("<NA>", "waveform")


def parse_rttm(text: str) -> Annotation:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith((";", "#")) or fields[0].upper() in _METADATA:
            continue
        label = _LABELS.get(fields[0].upper())
        if label is None or not 8 <= len(fields) <= 10 or len(fields[2]) > 4:
            raise ParseError(
                f"{quoted(line)} is not an RTTM row. Write SPEAKER file 1 start duration <NA> "
                "<NA> label <NA> <NA>, with no space inside a field",
                number,
            )
        start, length = parse_time(fields[3], number), parse_time(fields[4], number)
        label = label if isinstance(label, str) else fields[label]
        rows.append(Row(start, start + length, label, number, unquote(fields[1])))
    recordings = list(dict.fromkeys(row.recording for row in rows))
    nameless = len(recordings) == 1 and recordings[0] in _NAMELESS
    return Annotation(rows, [] if nameless else recordings)
