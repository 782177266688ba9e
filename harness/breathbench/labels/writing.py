"""Writing label files. Each format reads back to the same microseconds."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from breathbench.core.errors import InputError, unknown
from breathbench.core.segments import CLASSES, IGNORE, Segment, checked_segment
from breathbench.files.escaping import to_cell
from breathbench.files.storage import atomic_write
from breathbench.labels.annotation import Output
from breathbench.labels.formats import FORMATS, WRITTEN
from breathbench.labels.formats.delimited import csv_header, csv_rows, csv_text

_LABELS = (*CLASSES, IGNORE)


def format_labels(
    segments: Iterable[Segment],
    format: str,
    *,
    recording: str,
    duration: float,
    confidences: Sequence[float] | None = None,
) -> str:
    """One recording's label file. CSV, JSON and RTTM have room for each segment's confidence."""
    if format not in FORMATS or not (write := FORMATS[format].write):
        raise unknown("label format", format, WRITTEN)
    checked = _checked(segments, recording, duration)
    if confidences is not None and len(confidences) != len(checked):
        raise InputError(
            f"{len(checked)} segments need as many confidences, not {len(confidences)}."
        )
    return write(Output(checked, recording, duration, confidences))


def write_labels(
    path: str | Path,
    segments: Iterable[Segment],
    format: str | None = None,
    *,
    duration: float | None = None,
) -> None:
    """Write a label file, by default in the format of its extension.

    `duration` is the audio's, in seconds; without it, a TextGrid ends with its last segment.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_labels(path := Path(folder, "visit.csv"), [Segment(0.5, 0.9, "breath")])
    ...     path.read_text().split()
    ['start,end,label', '0.500000,0.900000,breath']
    """
    path, segments = Path(path), list(segments)
    if format is None:
        by_extension = {extension.lower(): name for name, extension in WRITTEN.items()}
        if not (format := by_extension.get(path.suffix.lower())):
            raise unknown("extension", path.suffix, WRITTEN.values(), f" for {path}")
    if duration is None:
        duration = max((end for _, end, _ in _checked(segments, path.stem)), default=0.0)
    atomic_write(path, format_labels(segments, format, recording=path.stem, duration=duration))


def format_table(
    collection: Mapping[str, Iterable[Segment]],
    confidences: Mapping[str, Sequence[float] | None] | None = None,
) -> str:
    """Many recordings as one CSV. A recording without segments is a row with only its id."""
    confidences = confidences or {}
    header = csv_header(any(confidences.values()))
    rows = [["recording", *header]]
    for recording, segments in collection.items():
        for row in csv_rows(_checked(segments, recording), confidences.get(recording)) or [[]]:
            rows.append([to_cell(recording), *row, *[""] * (len(header) - len(row))])
    return csv_text(rows)


def _checked(
    segments: Iterable[Segment], recording: str, duration: float | None = None
) -> list[Segment]:
    try:
        checked = [checked_segment(start, end, label, duration) for start, end, label in segments]
    except ValueError as error:
        raise InputError(f"{recording}: {error}.") from error
    for label in {segment.label for segment in checked}.difference(_LABELS):
        raise unknown("class", label, _LABELS, f" in {recording}")
    return checked
