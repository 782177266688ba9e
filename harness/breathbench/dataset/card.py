"""`dataset.toml`: what a dataset is, and how to read and score it."""

import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from breathbench.core.errors import InputError, unknown
from breathbench.core.segments import CLASSES
from breathbench.dataset.dataset import Card
from breathbench.files.text import file_named
from breathbench.files.toml import read_toml
from breathbench.labels.classes import Classifier, folded
from breathbench.labels.options import Reading
from breathbench.scoring.rule import Rule

CARD = "dataset.toml"
_SPELLINGS = {"license": "licence", "labeled_by": "labelled_by"}


def read_card(folder: Path) -> Card:
    """The card in a dataset folder, or the defaults if it has none."""
    if not (path := file_named(folder, CARD)):
        return Card()
    advice = 'Write lines such as name = "study" or synthetic = true, with straight quotes'
    return read_toml(path, _convert, advice)


def card_reading(card: Reading, reading: Reading | None) -> Reading:
    """The card's way of reading the files, overridden by the flags."""
    flags = reading or Reading()
    options = {f.name: getattr(flags, f.name) or getattr(card, f.name) for f in fields(Reading)}
    overridden = {folded(label) for label in flags.labels}
    labels = {label: to for label, to in card.labels.items() if folded(label) not in overridden}
    return replace(Reading(**options), labels={**labels, **flags.labels})


def _convert(written: dict[str, Any]) -> Card:
    settings = _known_keys(written, Card, "")
    if isinstance(scoring := settings.get("scoring"), dict):
        rule: dict[str, Any] = {
            key: value.strip().lower() if isinstance(value, str) else value
            for key, value in _known_keys(scoring, Rule, " under [scoring]").items()
        }
        # The rule's own errors list the choices.
        Rule(**{key: rule[key] for key in {"match", "average"} & rule.keys()})
        settings["scoring"] = rule
    if isinstance(tiers := settings.get("tiers"), dict):
        settings["tiers"] = [f"{name}={target}" for name, target in tiers.items()]
    for key in "tiers", "annotated":
        if isinstance(settings.get(key), str):
            settings[key] = [settings[key]]
    if isinstance(annotated := settings.get("annotated"), list):
        settings["annotated"] = [folded(str(label)) for label in annotated]
    card = msgspec.convert(settings, Card, strict=False)
    for label in set(card.annotated).difference(CLASSES):
        raise unknown("class", label, CLASSES, " in annotated")
    # A key that is written below [labels] lands there, and this is what notices.
    Classifier(Reading(card.labels))
    return card


def _known_keys(table: dict[str, Any], kind: type[Card | Rule], where: str) -> dict[str, Any]:
    valid, settings = [field.name for field in fields(kind)], {}
    for written, value in table.items():
        key = re.sub("[- ]", "_", folded(written))
        if (key := _SPELLINGS.get(key, key)) not in valid:
            raise unknown("key", written, valid, where)
        if key in settings:
            raise InputError(f"{key!r} is given twice. Keep one.")
        settings[key] = value
    return settings
