"""What a check found."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from breathbench.results.caveats import Caveats
from breathbench.results.result import Result
from breathbench.scoring.rule import Rule

# `moved` is for a value that has no good direction, and `undefined` for one that is newly so.
Verdict: TypeAlias = Literal["better", "worse", "moved", "undefined"]


@dataclass(frozen=True)
class Difference:
    """A value that moved beyond its tolerance. An undefined one is NaN."""

    label: str
    metric: str
    old: float
    new: float
    difference: float
    tolerance: float
    verdict: Verdict
    # Whether `accept_improvements` lets it pass.
    accepted: bool = False


@dataclass(frozen=True)
class Mover:
    """A recording that changed, with the score of its own that changed most."""

    recording: str
    # Time that joined or left a class, summed over the classes.
    seconds: float
    label: str
    metric: str
    old: float
    new: float


@dataclass(frozen=True)
class Change:
    """A possible cause of drift. It never fails a check by itself."""

    what: str
    old: str
    new: str


@dataclass(frozen=True)
class SegmenterReport:
    name: str
    # Where it fails and the baseline did not, with the reasons.
    failures: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    # Those that moved most come first.
    movers: list[Mover] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Why the candidate lacks it.
    vanished: str | None = None

    @property
    def drifted(self) -> bool:
        moved = not all(difference.accepted for difference in self.differences)
        return moved or bool(self.failures or self.vanished)


@dataclass(frozen=True, eq=False)
class DriftReport:
    """What `check` found. `drifted` is the verdict, and `format_drift` gives the rest as text."""

    rule: Rule
    caveats: Caveats
    segmenters: list[SegmenterReport]
    # Changes to the run as a whole, such as its seed.
    changes: list[Change]
    # None if nothing that the baseline records could be run.
    candidate: Result | None = field(repr=False)
    # Whether the candidate has replaced the baseline.
    accepted: bool = False

    @property
    def drifted(self) -> bool:
        return any(segmenter.drifted for segmenter in self.segmenters)
