"""ELAN's .eaf files, with the times that ELAN shows, counted from the start of the audio."""

from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from breathbench.core.problems import quoted
from breathbench.labels.annotation import Annotation, LabelFile, ParseError, Row
from breathbench.labels.times import parse_time

_RESAVE = "Open the file in ELAN and save it again"
_MILLISECOND = 1e-3


def parse_elan(file: LabelFile) -> Annotation:
    text = file.text
    if "<!ENTITY" in text:
        raise ParseError(f"this defines XML entities, which ELAN never does. {_RESAVE}")
    try:
        document = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ParseError(f"this is not valid XML ({error}). {_RESAVE}") from error
    if document.tag != "ANNOTATION_DOCUMENT":
        raise ParseError("this is XML, but not an ELAN document")
    if document.find("HEADER[@TIME_UNITS][@TIME_UNITS!='milliseconds']") is not None:
        raise ParseError(f"its times are not in milliseconds. {_RESAVE}")
    origin, spans = _time_origin(document, file.path.stem), _spans(document)
    rows = []
    for tier in document.iterfind("TIER"):
        for annotation in tier.iterfind("ANNOTATION/*"):
            name = annotation.get("ANNOTATION_ID", "")
            place = f"annotation {quoted(name)}"
            if name not in spans:
                raise ParseError(f"it is not tied to any time. {_RESAVE}", place)
            start, end = (origin + time for time in spans[name])
            label = annotation.findtext("ANNOTATION_VALUE", "").strip()
            rows.append(Row(start, end, label, place, tier=tier.get("TIER_ID", "")))
    tiers = [tier.get("TIER_ID", "") for tier in document.iterfind("TIER")]
    return Annotation(rows, tiers=tiers, unit="ms")


def _time_origin(document: Element, stem: str) -> float:
    """The time in the audio at which ELAN's timeline starts."""
    media = document.findall("HEADER/MEDIA_DESCRIPTOR")
    audio = [file for file in media if "audio" in file.get("MIME_TYPE", "")] or media
    named = [file for file in audio if f"/{stem}." in "/" + unquote(file.get("MEDIA_URL", ""))]
    origins = {
        parse_time(file.get("TIME_ORIGIN", "0"), "TIME_ORIGIN", _MILLISECOND)
        for file in named or audio
    }
    if len(origins) > 1:
        raise ParseError(
            "its media files have different offsets. Name it after the audio that it labels"
        )
    return origins.pop() if origins else 0.0


def _spans(document: Element) -> dict[str, tuple[float, float]]:
    """The times of each annotation that has any: its own, or its share of its parent's."""
    slots = {}
    for slot in document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]"):
        name, value = slot.get("TIME_SLOT_ID", ""), slot.attrib["TIME_VALUE"]
        slots[name] = parse_time(value, f"time slot {quoted(name)}", _MILLISECOND)
    spans: dict[str, tuple[float, float]] = {}
    names = set()
    # Parent annotation -> tier -> the annotations that divide it there.
    children: dict[str, dict[int, list[str]]] = {}
    for number, tier in enumerate(document.iterfind("TIER")):
        ends = {}
        for annotation in tier.iterfind("ANNOTATION/*"):
            if (name := annotation.get("ANNOTATION_ID", "")) in names:
                raise ParseError(f"two annotations have the id {quoted(name)}. {_RESAVE}")
            names.add(name)
            if parent := annotation.get("ANNOTATION_REF"):
                children.setdefault(parent, {}).setdefault(number, []).append(name)
            else:
                first, last = (annotation.get(f"TIME_SLOT_REF{side}", "") for side in "12")
                ends[name] = first, last
        _spread_unaligned(slots, dict(ends.values()))
        spans |= {n: (slots[a], slots[b]) for n, (a, b) in ends.items() if {a, b} <= slots.keys()}
    pending = list(spans)
    while pending:
        start, end = spans[parent := pending.pop()]
        for parts in children.get(parent, {}).values():
            step = (end - start) / len(parts)
            spans |= {n: (start + i * step, start + (i + 1) * step) for i, n in enumerate(parts)}
            pending += parts
    return spans


def _spread_unaligned(slots: dict[str, float], following: dict[str, str]) -> None:
    """Space a run of slots without times evenly between the two that have them, as ELAN does."""
    for first in [slot for slot in following if slot in slots]:
        run, slot = [], following.pop(first)
        while slot not in slots and slot in following:
            run.append(slot)
            slot = following.pop(slot)
        if slot in slots:
            step = (slots[slot] - slots[first]) / (len(run) + 1)
            slots.update({between: slots[first] + i * step for i, between in enumerate(run, 1)})
