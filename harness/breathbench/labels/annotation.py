"""What every format's parser returns: the file's rows, with their labels as written."""

from collections.abc import Sequence
from typing import NamedTuple

from breathbench.core.errors import InputError


class Row(NamedTuple):
    start: float
    end: float
    label: str
    # A line number, or words such as "annotation a12" in formats that people do not read by line.
    place: int | str
    # Empty in files that do not name their recordings, or that have no tiers.
    recording: str = ""
    tier: str = ""


class Annotation(NamedTuple):
    rows: Sequence[Row]
    # Every recording and every tier that the file names, those without rows included.
    recordings: Sequence[str] = ()
    tiers: Sequence[str] = ()
    # What the tiers are called if they are alternatives, such as "annotators": never combined
    # unless the user asks for it.
    rivals: str = ""
    # What the parser had to assume.
    notes: Sequence[str] = ()


class ParseError(ValueError):
    """A fault inside a file. The reader adds the file's name."""

    def __init__(self, message: str, place: int | str | None = None) -> None:
        super().__init__(message)
        self.place = place


class UnrecognisedError(ParseError):
    """The file holds something other than labels, such as notes or a table of speakers."""


class NotLabelsError(InputError):
    """An `UnrecognisedError` with the file's name. Reading a folder passes over such files."""


def located(path: object, place: int | str | None, message: object) -> str:
    where = f", line {place}" if isinstance(place, int) else f", {place}" if place else ""
    return f"{path}{where}: {message}."
