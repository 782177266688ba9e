"""JSON: our own output, tables of segments, and Label Studio's exports."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from breathbench.labels.annotation import (
    Annotation,
    LabelFile,
    NotLabelsError,
    Output,
    ParseError,
    Row,
    placeholder,
    recordings_in,
)
from breathbench.labels.pairing import split_extension
from breathbench.labels.tables.columns import Columns, Stated, named_columns, placed, stated_columns
from breathbench.labels.tables.table import Table, check_other_columns, read_rows
from breathbench.labels.times import parse_time

Object = dict[str, Any]
# A region in Label Studio takes its labels from the first of these kinds of control that has any.
_CONTROLS = ("labels", "choices", "taxonomy", "text")
# An address's host, or Label Studio's own folders.
_STORAGE = re.compile(r"^\w+://[^/]*|/data/upload/(\d+/)?|/data/local-files/?\?d=")


def parse_json(file: LabelFile) -> Annotation:
    content, columns, unit = _load(file.text), file.reading.columns or "", file.reading.time_unit
    # Keys have no order, so a plain list of roles is meant for other files.
    stated = stated_columns(columns) if "=" in columns else {}
    if isinstance(content, dict):
        if isinstance(content.get("segments"), list):
            name = content.get("recording")
            if not (name and isinstance(name, str)):
                return _segments(content["segments"], stated, unit)
            found = _segments(content["segments"], stated, "s" if "duration" in content else unit)
            rows = [row._replace(recording=name) for row in found.rows]
            return found._replace(rows=rows, recordings=[name])
        if isinstance(content.get("tiers"), dict):
            raise NotLabelsError("this is the Montreal Forced Aligner's JSON. Use its TextGrids")
        if _columns(list(content), stated):
            content = _records(content)
    items = content if isinstance(content, list) else [content]
    if any(map(_is_task, items)):
        return _tasks(_objects(items, "the export"))
    if not items or (isinstance(items[0], dict) and _columns(list(items[0]), stated)):
        return _segments(items, stated, unit)
    raise NotLabelsError(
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


def _objects(value: object, place: str) -> list[Object]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return value
    raise ParseError("expected a list of objects. Export the file again", place)


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _columns(keys: list[str], stated: Stated) -> Columns:
    return named_columns(keys, "segment 1", placed(stated, keys))


def _records(table: Object) -> list[Object]:
    """The rows of a table by columns, as pandas, R and MATLAB write it; or else one record."""
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in table.values()]
    if not all(isinstance(column, dict) and list(column) == list(columns[0]) for column in columns):
        return [table]
    rows = zip(*(column.values() for column in columns), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


def _segments(items: object, stated: Stated, time_unit: str | None) -> Annotation:
    if not (records := _objects(items, "segments")):
        return Annotation([])
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not (columns := _columns(keys, stated)):
        raise ParseError("each segment needs a start, an end and a label")
    body = [
        (f"segment {number}", [_text(record.get(key)) for key in keys])
        for number, record in enumerate(records, 1)
    ]
    table = Table(keys, "segment 1", body, columns)
    check_other_columns(table, stated)
    return read_rows(table, time_unit)


def _is_task(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    full = "data" in item and ("annotations" in item or "completions" in item)
    return full or "annotation_id" in item or any("labels" in region for region in _regions(item))


def _tasks(tasks: list[Object]) -> Annotation:
    """Label Studio's JSON, its JSON-MIN, and the `completions` of its older versions.

    A task that nobody finished is not labelled, which differs from having no events.
    """
    rows: list[Row] = []
    seen: set[tuple[str, str]] = set()
    for task in tasks:
        place = f"task {_text(task.get('id'))}"
        for annotator, regions in _annotations(task, place):
            recording = _audio_name(task, place)
            while (recording, annotator) in seen:
                annotator += "+"
            seen.add((recording, annotator))
            rows.append(placeholder(recording, annotator))
            rows += [Row(*mark, place, recording, annotator) for mark in _marks(regions, place)]
    if not rows:
        raise NotLabelsError("no task in this Label Studio export has a submitted annotation")
    found = Annotation(rows, recordings_in(rows), layout="Label Studio")
    if len(annotators := list(dict.fromkeys(row.tier for row in rows))) > 1:
        return found._replace(tiers=annotators, alternatives="annotators")
    return found._replace(rows=[row._replace(tier="") for row in rows])


def _regions(task: Object) -> list[Object]:
    """In JSON-MIN, each control's regions are a list under its name."""
    values = (item for value in task.values() if isinstance(value, list) for item in value)
    return [item for item in values if isinstance(item, dict) and "start" in item]


def _annotations(task: Object, place: str) -> Iterator[tuple[str, list[Object]]]:
    """Who made each annotation, and what each control says about each region."""
    if "data" not in task and (task.get("annotation_id") or _regions(task)):
        yield _text(task.get("annotator")), _regions(task)
    for annotation in _objects(task.get("annotations", task.get("completions", [])), place):
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            who = annotation.get("completed_by")
            results = _objects(annotation.get("result"), place)
            values = _objects([result["value"] for result in results if "value" in result], place)
            yield _text(who.get("id") if isinstance(who, dict) else who), values


def _marks(values: list[Object], place: str) -> Iterator[tuple[float, float, str]]:
    """The start, end and label of each label on each region."""
    regions: dict[tuple[float, float], list[tuple[str, object]]] = {}
    for value in values:
        if "ranges" in value or "sequence" in value:
            raise ParseError("its regions count video frames. Label them on an Audio tag", place)
        # A choice about the whole recording has no times.
        if any(key in ("start", "end") or key.endswith("labels") for key in value):
            start, end = (parse_time(_text(value.get(key)), place) for key in ("start", "end"))
            regions.setdefault((start, end), []).extend(value.items())
    for (start, end), said in regions.items():
        found = ([v for key, v in said if v and key.endswith(kind)] for kind in _CONTROLS)
        for given in next(filter(None, found), [""]):
            for label in given if isinstance(given, list) else [given]:
                # A taxonomy gives the path to each label.
                path = label if label and isinstance(label, list) else [label]
                yield start, end, _text(path[-1])


def _audio_name(task: Object, place: str) -> str:
    data = task.get("data", task)
    for value in task.get("file_upload"), *(data.values() if isinstance(data, dict) else ()):
        path = _STORAGE.sub("", _text(value))
        if split_extension(name := unquote(path.partition("?")[0]))[1]:
            return name
    raise ParseError("it names no audio file. Export it with its `data`", place)
