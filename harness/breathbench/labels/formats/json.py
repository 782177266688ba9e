"""JSON: our own output, tables of segments, and Label Studio's exports."""

import json
from typing import Any

from breathbench.labels.annotation import (
    Annotation,
    LabelFile,
    Output,
    ParseError,
    UnrecognisedError,
)
from breathbench.labels.formats.label_studio import Object, as_text, is_task, objects, parse_tasks
from breathbench.labels.options import Reading
from breathbench.labels.tables.checks import check_other_columns
from breathbench.labels.tables.columns import named_columns
from breathbench.labels.tables.rows import Table, read_rows


def parse_json(file: LabelFile) -> Annotation:
    content, reading = _load(file.text), file.reading
    if isinstance(content, dict) and isinstance(content.get("segments"), list):
        name = content.get("recording")
        if not (name and isinstance(name, str)):
            return _segments(content["segments"], reading)
        found = _segments(content["segments"], reading, "s" if "duration" in content else None)
        return found._replace(
            rows=[r._replace(recording=name) for r in found.rows], recordings=[name]
        )
    if isinstance(content, dict) and isinstance(content.get("tiers"), dict):
        raise UnrecognisedError("this is the Montreal Forced Aligner's JSON. Use its TextGrids")
    items = content if isinstance(content, list) else _records(content, reading)
    if any(map(is_task, items)):
        return parse_tasks(objects(items, "the export"))
    if not items or (isinstance(items[0], dict) and _is_table(items[0], reading)):
        return _segments(items, reading)
    raise UnrecognisedError(
        "this is neither a Label Studio export nor a list of objects with start, end and label. "
        "If they have other names, give those, as in --columns start=from_s,end=to_s"
    )


def write_json(labels: Output) -> str:
    segments = [segment._asdict() for segment in labels.segments]
    for segment, confidence in zip(segments, labels.confidences or (), strict=False):
        segment["confidence"] = round(float(confidence), 4)
    content = {"recording": labels.recording, "duration": labels.duration, "segments": segments}
    return json.dumps(content, indent=2) + "\n"


def _load(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        message = f"this is not valid JSON ({error.msg}). Export it again"
        raise ParseError(message, error.lineno) from error
    except ParseError:
        raise
    except (ValueError, RecursionError) as error:
        raise ParseError("this JSON is nested too deeply or has too long a number") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> Object:
    if len(found := dict(pairs)) < len(pairs):
        raise ParseError("an object has the same key twice. Keep one")
    return found


def _is_table(record: Object, reading: Reading) -> bool:
    return named_columns(list(record), "segment 1", reading.columns) is not None


def _records(content: object, reading: Reading) -> list[Any]:
    """One record, or a table by columns as pandas, R and MATLAB write it."""
    if not (isinstance(content, dict) and _is_table(content, reading)):
        return [content]
    columns = [list(c.values()) if isinstance(c, dict) else c for c in content.values()]
    shapes = {
        tuple(c) if isinstance(c, dict) else len(c) if isinstance(c, list) else None
        for c in content.values()
    }
    if len(shapes) > 1 or None in shapes:
        return [content]
    return [dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True)]


def _segments(items: object, reading: Reading, unit: str | None = None) -> Annotation:
    if not (records := objects(items, "segments")):
        return Annotation([])
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not (columns := named_columns(keys, "segment 1", reading.columns)):
        raise ParseError("each segment needs a start, an end and a label")
    body = [
        (f"segment {number}", [as_text(record.get(key)) for key in keys])
        for number, record in enumerate(records, 1)
    ]
    table = Table(keys, "segment 1", body, unit=unit)
    notes = check_other_columns(table, columns, reading.columns)
    found = read_rows(table, columns, reading.time_unit)
    return found._replace(notes=[*notes, *found.notes])
