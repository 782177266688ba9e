"""What else differs between two results, which may explain their drift."""

from collections.abc import Mapping
from typing import Any

import msgspec

from breathbench.core.parameters import shown
from breathbench.drift.report import Change
from breathbench.results.model import SegmenterInfo, Setup, Tuning

_ASKED = ("seed", "train", "folds", "adapt", "tune", "budget", "metric", "label")


def own_changes(old: SegmenterInfo, new: SegmenterInfo) -> list[Change]:
    """Changes to the segmenter itself, as against the libraries around it."""
    before, after = (
        {f"parameter {key}": _text(value) for key, value in info.parameters.items()}
        | {
            "code": (info.code or "")[:12],
            "weights": (info.weights or "")[:12],
            "training data": "; ".join(info.training_data),
        }
        | _tuned(info.tuning)
        for info in (old, new)
    )
    return changes(before, after)


def _tuned(tuning: Tuning | None) -> dict[str, str]:
    if tuning is None:
        return {}
    return {f"range of {name}": values for name, values in tuning.ranges.items()} | {
        f"tuned {name}": ", ".join(_text(each.get(name, "default")) for each in tuning.chosen)
        for name in tuning.ranges
    }


def setup_changes(old: Setup, new: Setup) -> list[Change]:
    before, after = (
        {key: _text(getattr(setup, key)) for key in _ASKED}
        | {"unlabelled": _text((at := setup.unlabelled) and (at.registered or at.folder))}
        for setup in (old, new)
    )
    return changes(before, after)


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
