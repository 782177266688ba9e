"""What else differs between two results, which may explain their drift."""

from collections.abc import Mapping
from typing import Any

import msgspec

from breathbench.core.parameters import shown
from breathbench.drift.report import Change
from breathbench.results.result import SegmenterInfo, Setup

_SETUP_FIELDS = ("seed", "train", "folds", "adapt", "tune", "budget", "metric", "label")


def describe_segmenter(info: SegmenterInfo) -> dict[str, str]:
    """The segmenter itself, as against the libraries around it."""
    parts = {f"parameter {key}": _text(value) for key, value in info.parameters.items()}
    parts["code"], parts["weights"] = (info.code or "")[:12], (info.weights or "")[:12]
    parts["training data"] = "; ".join(info.training_data)
    if tuning := info.tuning:
        parts |= {f"range of {name}": values for name, values in tuning.ranges.items()}
        for name in tuning.ranges:
            parts[f"tuned {name}"] = ", ".join(_text(c.get(name, "default")) for c in tuning.chosen)
    return parts


def describe_setup(setup: Setup) -> dict[str, str]:
    place = setup.unlabelled and (setup.unlabelled.registered or setup.unlabelled.folder)
    return {key: _text(getattr(setup, key)) for key in _SETUP_FIELDS} | {"unlabelled": _text(place)}


def changes(old: Mapping[str, str], new: Mapping[str, str], prefix: str = "") -> list[Change]:
    return [
        Change(prefix + key, old.get(key) or "-", new.get(key) or "-")
        for key in {**old, **new}
        if old.get(key) != new.get(key)
    ]


def _text(value: Any) -> str:
    """As a result folder holds it, so that saving is no change. A path shows only its end."""
    value = shown(value)
    if isinstance(value, str):
        return value
    return msgspec.json.encode(value, enc_hook=repr, order="deterministic").decode()
