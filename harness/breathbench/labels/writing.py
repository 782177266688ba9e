"""Writing label files. Each format reads back to the same microseconds."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from breathbench.core.errors import InputError, unknown
from breathbench.core.segments import BREATH, IGNORE, MAIN_CLASSES, SPEECH, Segment, checked_segment
from breathbench.files.escaping import to_cell
from breathbench.files.storage import atomic_write

FORMATS = {
    "audacity": ".txt",
    "csv": ".csv",
    "textgrid": ".TextGrid",
    "rttm": ".rttm",
    "json": ".json",
}
_LABELS = (BREATH, SPEECH, IGNORE)


class _Labels(NamedTuple):
    segments: Sequence[Segment]
    recording: str
    duration: float
    confidences: Sequence[float] | None


def format_labels(
    segments: Iterable[Segment],
    format: str,
    *,
    recording: str,
    duration: float,
    confidences: Sequence[float] | None = None,
) -> str:
    """One recording's label file. CSV, JSON and RTTM have room for each segment's confidence."""
    if format not in FORMATS:
        raise unknown("label format", format, FORMATS)
    checked = _checked(segments, recording, duration)
    if confidences is not None and len(confidences) != len(checked):
        raise InputError(
            f"{len(checked)} segments need as many confidences, not {len(confidences)}."
        )
    return _WRITERS[format](_Labels(checked, recording, duration, confidences))


def write_labels(
    path: str | Path,
    segments: Iterable[Segment],
    format: str | None = None,
    *,
    duration: float | None = None,
) -> None:
    """Write a label file, by default in the format of its extension.

    `duration` is the audio's, in seconds; without it, a TextGrid ends with its last segment.
    """
    path, segments = Path(path), list(segments)
    if format is None:
        by_extension = {extension.lower(): name for name, extension in FORMATS.items()}
        if not (format := by_extension.get(path.suffix.lower())):
            raise unknown("extension", path.suffix, FORMATS.values(), f" for {path}")
    if duration is None:
        duration = max((end for _, end, _ in _checked(segments, path.stem)), default=0.0)
    atomic_write(path, format_labels(segments, format, recording=path.stem, duration=duration))


def format_table(
    collection: Mapping[str, Iterable[Segment]],
    confidences: Mapping[str, Sequence[float] | None] | None = None,
) -> str:
    """Many recordings as one CSV. A recording without segments is a row with only its id."""
    confidences = confidences or {}
    header = _header(any(confidences.values()))
    rows = [["recording", *header]]
    for recording, segments in collection.items():
        for row in _rows(_checked(segments, recording), confidences.get(recording)) or [[]]:
            rows.append([to_cell(recording), *row, *[""] * (len(header) - len(row))])
    return _csv_text(rows)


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


def _cells(segment: Segment) -> tuple[str, str, str]:
    return f"{segment.start:.6f}", f"{segment.end:.6f}", segment.label


def _csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _audacity(labels: _Labels) -> str:
    return "".join("\t".join(_cells(segment)) + "\n" for segment in labels.segments)


def _csv(labels: _Labels) -> str:
    header = _header(labels.confidences is not None)
    return _csv_text([header, *_rows(labels.segments, labels.confidences)])


def _header(confident: bool) -> list[str]:
    return [*Segment._fields, *["confidence"] * confident]


def _rows(segments: Sequence[Segment], confidences: Sequence[float] | None) -> list[list[str]]:
    if confidences is None:
        return [list(_cells(segment)) for segment in segments]
    return [[*_cells(s), f"{value:.4f}"] for s, value in zip(segments, confidences, strict=True)]


def _json(labels: _Labels) -> str:
    segments = [segment._asdict() for segment in labels.segments]
    for segment, confidence in zip(segments, labels.confidences or (), strict=False):
        segment["confidence"] = round(float(confidence), 4)
    content = {"recording": labels.recording, "duration": labels.duration, "segments": segments}
    return json.dumps(content, indent=2) + "\n"


def _rttm(labels: _Labels) -> str:
    # Spaces separate the fields.
    name = re.sub(r"[\s%]", lambda match: quote(match[0]), labels.recording)
    scores = [f"{value:.4f}" for value in labels.confidences or ()]
    return "".join(
        f"SPEAKER {name} 1 {start:.6f} {end - start:.6f} <NA> <NA> {label} {score} <NA>\n"
        for (start, end, label), score in zip(
            labels.segments, scores or ["<NA>"] * len(labels.segments), strict=True
        )
    )


def _textgrid(labels: _Labels) -> str:
    """A tier for each class. Segments that overlap within a class get a further one."""
    tiers: list[tuple[str, list[Segment]]] = [(label, []) for label in MAIN_CLASSES]
    for segment in sorted(s for s in labels.segments if s.end > s.start):
        for label, tier in tiers:
            if label == segment.label and (not tier or tier[-1].end <= segment.start):
                tier.append(segment)
                break
        else:
            tiers.append((segment.label, [segment]))
    # Praat refuses a grid of no length.
    length = max(round(labels.duration, 6), 1e-6, *(segment.end for segment in labels.segments))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += ["xmin = 0", f"xmax = {length:.6f}", "tiers? <exists>", f"size = {len(tiers)}"]
    lines.append("item []:")
    for number, (label, tier) in enumerate(tiers, 1):
        edges = [0.0, *(time for start, end, _ in tier for time in (start, end)), length]
        intervals = [
            (edges[at], edges[at + 1], label if at % 2 else "")
            for at in range(len(edges) - 1)
            if edges[at + 1] > edges[at]
        ]
        lines.append(f"    item [{number}]:")
        fields = ['class = "IntervalTier"', f'name = "{label}"', "xmin = 0", f"xmax = {length:.6f}"]
        fields.append(f"intervals: size = {len(intervals)}")
        for at, (start, end, text) in enumerate(intervals, 1):
            fields.append(f"intervals [{at}]:")
            fields += [f"    xmin = {start:.6f}", f"    xmax = {end:.6f}", f'    text = "{text}"']
        lines += [f"        {field}" for field in fields]
    return "\n".join(lines) + "\n"


_WRITERS: dict[str, Callable[[_Labels], str]] = {
    "audacity": _audacity,
    "csv": _csv,
    "textgrid": _textgrid,
    "rttm": _rttm,
    "json": _json,
}
