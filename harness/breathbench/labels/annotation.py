"""What a format's parser takes and returns, and what its writer takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from breathbench.core.errors import InputError
from breathbench.core.segments import Segment
from breathbench.files.text import read_text
from breathbench.labels.options import Reading


@dataclass
class LabelFile:
    """A file to parse, with the user's options."""

    path: Path
    reading: Reading
    prediction: bool = False

    @cached_property
    def text(self) -> str:
        return read_text(self.path)


class Row(NamedTuple):
    """An interval in seconds, with its label as written."""

    start: float
    end: float
    label: str
    # A line number, or words such as "annotation a12" in formats that people do not read by line.
    place: int | str
    # Empty in files that do not name their recordings, or that have no tiers.
    recording: str = ""
    tier: str = ""
    # Whether the label is a spoken word or some other sound, in formats that say.
    spoken: bool | None = None


class Annotation(NamedTuple):
    """The contents of a label file."""

    rows: Sequence[Row]
    # Every recording and every tier that the file names, those without rows included.
    recordings: Sequence[str] = ()
    tiers: Sequence[str] = ()
    # What the tiers are called if they are alternatives, such as "annotators": never combined
    # unless the user asks for it.
    alternatives: str = ""
    # What the parser passed over.
    notes: Sequence[str] = ()
    # For `validate`: the columns that were read, and the unit of the times.
    layout: str = ""
    unit: str = "s"
    # Neither the format, the file nor the user gave the unit.
    unit_assumed: bool = False


class Output(NamedTuple):
    """One recording's labels, checked and ready to be written."""

    segments: Sequence[Segment]
    recording: str
    duration: float
    confidences: Sequence[float] | None


class ParseError(InputError):
    """A fault inside a file. The reader adds the file's name."""

    def __init__(self, message: str, place: int | str | None = None) -> None:
        super().__init__(message)
        self.place = place


class NotLabelsError(ParseError):
    """The file holds something else, such as notes. Reading a folder passes over such files."""


def placeholder(recording: str, tier: str = "") -> Row:
    """A row that marks nothing, but shows that a tier covers a recording."""
    return Row(0.0, 0.0, "background", "", recording, tier)


def recordings_in(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row.recording for row in rows if row.recording))


def located(path: object, place: int | str | None, message: object) -> str:
    where = f", line {place}" if isinstance(place, int) else f", {place}" if place else ""
    return f"{path}{where}: {message}."
