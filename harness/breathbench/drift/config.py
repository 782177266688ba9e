"""How far a result may move. docs/drift.md describes the file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import msgspec

from breathbench.core.errors import InputError, unknown
from breathbench.files.toml import read_toml
from breathbench.scoring.metrics import METRICS

BOUNDARY_SHIFT = "boundary_shift"
_DEFAULT = "default"
# One unit in the last digit that the tables print: a tenth of a per cent, or a millisecond.
_TIGHT = 0.001


@dataclass(frozen=True)
class Jitter:
    """What another processor's rounding may do to a segmenter that has not changed.

    Up to `share` of its boundaries may move, each by up to `seconds`. No event may come or go.
    """

    share: float = 0.02
    seconds: float = 0.035  # one frame of any built-in

    def __post_init__(self) -> None:
        if not (0 <= self.share <= 1 and self.seconds >= 0):
            raise InputError("Jitter needs a share from 0 to 1, and 0 or more seconds.")


@dataclass(frozen=True)
class DriftConfig:
    """The largest change that passes, in each metric's own unit.

    The keys of `tolerances` are metrics, `boundary_shift`, and `default` for all the others.
    `segmenters` overrides them for a segmenter, by its name in the baseline.

    >>> DriftConfig({"event_f1": 0.005}, {"stft": {"default": 0.03}}).tolerance("stft", "event_f1")
    0.03
    """

    tolerances: Mapping[str, float] = field(default_factory=dict)
    segmenters: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    jitter: Jitter = Jitter()

    def __post_init__(self) -> None:
        for table in (self.tolerances, *self.segmenters.values()):
            _known(table, "metric", [_DEFAULT, *METRICS, BOUNDARY_SHIFT])
            for metric, tolerance in table.items():
                if not tolerance >= 0:
                    raise InputError(f"A tolerance is 0 or more, and {metric} has {tolerance}.")

    def tolerance(self, segmenter: str, metric: str) -> float:
        tables = self.segmenters.get(segmenter, {}), self.tolerances
        return next((t[key] for t in tables for key in (metric, _DEFAULT) if key in t), _TIGHT)

    def check_names(self, segmenters: list[str]) -> None:
        _known(self.segmenters, "segmenter", segmenters, " under [segmenters] in the config")


def read_config(path: Path) -> DriftConfig:
    if not path.is_file():
        raise InputError(f"{path}: no such config file. Check the path.")
    advice = "Write lines such as event_f1 = 0.01 under [tolerances] or [segmenters.NAME]"
    return read_toml(path, _convert, advice)


def _convert(written: dict[str, Any]) -> DriftConfig:
    _known(written, "section", [section.name for section in fields(DriftConfig)])
    if isinstance(jitter := written.get("jitter"), dict):
        _known(jitter, "key", [key.name for key in fields(Jitter)], " under [jitter]")
    return msgspec.convert(written, DriftConfig)


def _known(names: Iterable[str], kind: str, valid: list[str], where: str = "") -> None:
    for name in names:
        if name not in valid:
            raise unknown(kind, name, valid, where)
