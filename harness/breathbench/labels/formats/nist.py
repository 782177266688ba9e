"""NIST's formats for diarisation and speech recognition: RTTM, UEM and CTM."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from breathbench.core.errors import InputError, listing
from breathbench.core.problems import quoted
from breathbench.core.segments import IGNORE, LATEST_TIME, SPEECH
from breathbench.files.text import read_text
from breathbench.labels.annotation import (
    Annotation,
    LabelFile,
    Output,
    ParseError,
    Row,
    located,
    recordings_in,
)
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.cells import Line, split_words
from breathbench.labels.times import is_time, parse_time

_SOUNDS = ("SPEAKER", "LEXEME", "NOSCORE", "NON-LEX", "NON-SPEECH")
# These describe speakers, or the structure of what was said. They mark no sound.
_METADATA = ("SPKR-INFO", "SEGMENT", "NO_RT_METADATA", "FILLER", "EDIT", "IP", "SU", "CB", "A/P")
# What pyannote writes for audio that it was given as samples.
_NAMELESS = (["<NA>"], ["waveform"])

# The end of the `ignore` row after a UEM's last stretch, however long the audio is.
UNTIL_THE_END = LATEST_TIME - 0.5
# Recording -> UEM file -> the start and end of each stretch to score.
ScoredTime = Mapping[str, Mapping[Path, Sequence[tuple[float, float]]]]


def parse_rttm(file: LabelFile) -> Annotation:
    """A row is: type, file, channel, start, duration, word, subtype, speaker, and two scores."""
    rows = []
    for number, fields in _lines(file.text):
        if (kind := fields[0].upper()) in _METADATA:
            continue
        # A recording's name may hold spaces, so the times are found by the <NA> after them.
        after = fields.index("<NA>", 5) if "<NA>" in fields[5:] and kind != "LEXEME" else 5
        at = after - 2 if all(map(is_time, fields[after - 2 : after])) else 3
        if kind not in _SOUNDS or len(fields) < at + 5 or len(fields[at - 1]) > 4:
            raise ParseError(
                f"{quoted(' '.join(fields))} is not an RTTM row. Write SPEAKER file 1 start "
                "duration <NA> <NA> label <NA> <NA>",
                number,
            )
        start, length = parse_time(fields[at], number), parse_time(fields[at + 1], number)
        speaker = " ".join(fields[at + 4 : max(at + 5, len(fields) - 2)]).partition(" <NA>")[0]
        label = {"SPEAKER": speaker, "LEXEME": SPEECH, "NOSCORE": IGNORE}.get(kind, fields[at + 3])
        name = unquote(" ".join(fields[1 : at - 1]))
        spoken = False if kind.startswith("NON-") else None
        rows.append(Row(start, start + length, label, number, name, spoken=spoken))
    if recordings_in(rows) in _NAMELESS:
        return Annotation([row._replace(recording="") for row in rows])
    return Annotation(rows, recordings_in(rows))


def write_rttm(labels: Output) -> str:
    # Spaces separate the fields.
    name = re.sub(r"[\s%]", lambda match: quote(match[0]), labels.recording)
    scores = [f"{value:.4f}" for value in labels.confidences or ()]
    return "".join(
        f"SPEAKER {name} 1 {start:.6f} {end - start:.6f} <NA> <NA> {label} {score} <NA>\n"
        for (start, end, label), score in zip(
            labels.segments, scores or ["<NA>"] * len(labels.segments), strict=True
        )
    )


def parse_ctm(file: LabelFile) -> Annotation:
    rows = []
    for number, fields in _lines(file.text):
        if len(fields) < 5:
            raise ParseError("a CTM row is file, channel, start, duration and word", number)
        start, length = parse_time(fields[2], number), parse_time(fields[3], number)
        rows.append(Row(start, start + length, fields[4], number, fields[0], spoken=True))
    return Annotation(rows, recordings_in(rows))


def read_uems(folder: Path) -> ScoredTime:
    """The UEM files in a folder. A row is: file, channel, start and end."""
    scored: dict[str, dict[Path, list[tuple[float, float]]]] = {}
    for path in sorted(folder.glob("[!.]*.[uU][eE][mM]")):
        try:
            for number, fields in _lines(read_text(path)):
                if len(fields) < 4:
                    raise ParseError("a UEM row is file, channel, start and end", number)
                start, end = (parse_time(field, number) for field in fields[-2:])
                if end < start:
                    raise ParseError("the end is before the start. Swap or correct them", number)
                name = split_extension(unquote(" ".join(fields[:-3])))[0]
                scored.setdefault(name, {}).setdefault(path, []).append((start, end))
        except ParseError as error:
            raise InputError(located(path, error.place, error)) from error
    return scored


def within_uems(path: Path, found: Annotation, scored: ScoredTime) -> tuple[Annotation, set[Path]]:
    """An RTTM with `ignore` rows for the time that UEMs leave out, and the UEMs that did so."""
    rows, used, unlisted = list(found.rows), set[Path](), []
    for name in found.recordings or [""]:
        uems = scored.get(split_extension(name or path.stem)[0], {})
        uems = {uem: spans for uem, spans in uems.items() if uem.stem == path.stem} or uems
        if len({tuple(sorted(spans)) for spans in uems.values()}) > 1:
            raise InputError(f"{listing(uems)} disagree about {name!r}. Keep one of them there.")
        if not uems:
            unlisted.append(name)
            continue
        used.update(uems)
        reached, uem = 0.0, next(iter(uems))
        for start, end in [*sorted(uems[uem]), (UNTIL_THE_END, UNTIL_THE_END)]:
            if start > reached:
                rows.append(Row(reached, start, IGNORE, f"with {uem.name}", name))
            reached = max(reached, end)
    if not used:
        return found, used
    notes = [f"no UEM lists {listing(unlisted)}, so all their time is scored"] if unlisted else []
    return found._replace(rows=rows, notes=notes, layout="ignoring time outside the UEM"), used


def _lines(text: str) -> Iterator[Line]:
    return (line for line in split_words(text) if not line[1][0].startswith((";", "#")))
