"""Label Studio's exports: JSON, JSON-MIN, and the `completions` of its older versions."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from breathbench.labels.annotation import (
    Annotation,
    ParseError,
    Row,
    UnrecognisedError,
    placeholder,
    recordings_in,
)
from breathbench.labels.pairing import split_extension
from breathbench.labels.times import parse_time

Object = dict[str, Any]


def objects(value: object, place: str) -> list[Object]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return value
    raise ParseError("expected a list of objects. Export the file again", place)


def as_text(value: object) -> str:
    return "" if value is None else str(value).strip()


def is_task(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    full = "data" in item and ("annotations" in item or "completions" in item)
    return full or "annotation_id" in item or any("labels" in region for region in _regions(item))


def parse_tasks(tasks: list[Object]) -> Annotation:
    """A task that nobody finished is not labelled, which differs from having no events."""
    rows: list[Row] = []
    seen: set[tuple[str, str]] = set()
    for task in tasks:
        place = f"task {as_text(task.get('id'))}"
        for annotator, regions in _annotations(task, place):
            recording = _audio_name(task, place)
            while (recording, annotator) in seen:
                annotator += "+"
            seen.add((recording, annotator))
            rows.append(placeholder(recording, annotator))
            rows += [Row(*mark, place, recording, annotator) for mark in _marks(regions, place)]
    if not rows:
        raise UnrecognisedError("no task in this Label Studio export has a submitted annotation")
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
        yield as_text(task.get("annotator")), _regions(task)
    for annotation in objects(task.get("annotations", task.get("completions", [])), place):
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            who = annotation.get("completed_by")
            results = objects(annotation.get("result"), place)
            values = objects([result["value"] for result in results if "value" in result], place)
            yield as_text(who.get("id") if isinstance(who, dict) else who), values


def _marks(values: list[Object], place: str) -> Iterator[tuple[float, float, str]]:
    """A region's label comes from its labels, or else from its choices or its transcript."""
    regions: dict[tuple[float, float], list[Object]] = {}
    for value in values:
        if "ranges" in value or "sequence" in value:
            raise ParseError("its regions count video frames. Label them on an Audio tag", place)
        # A choice about the whole recording has no times.
        if any(key in ("start", "end") or key.endswith("labels") for key in value):
            start, end = (parse_time(as_text(value.get(key)), place) for key in ("start", "end"))
            regions.setdefault((start, end), []).append(value)
    for (start, end), said in regions.items():
        found = [
            [
                given
                for value in said
                for key, given in value.items()
                if key.endswith(kind) and given
            ]
            for kind in ("labels", "choices", "taxonomy", "text")
        ]
        for given in next(filter(None, found), [""]):
            for label in given if isinstance(given, list) else [given]:
                # A taxonomy gives the path to each label.
                yield start, end, as_text(label[-1] if label and isinstance(label, list) else label)


def _audio_name(task: Object, place: str) -> str:
    data = task.get("data", task)
    for value in task.get("file_upload"), *(data.values() if isinstance(data, dict) else ()):
        # Without an address's host and signature, or Label Studio's own folders.
        path = re.sub(
            r"^\w+://[^/]*|/data/upload/(\d+/)?|/data/local-files/?\?d=", "", as_text(value)
        )
        if split_extension(name := unquote(path.partition("?")[0]))[1]:
            return name
    raise ParseError("it names no audio file. Export it with its `data`", place)
