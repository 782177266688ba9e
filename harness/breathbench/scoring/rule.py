"""The settings that decide a score."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, TypedDict, get_args

from breathbench.core.errors import InputError, unknown
from breathbench.core.segments import LATEST_TIME

Match = Literal["iou", "reference", "shorter", "collar"]
Average = Literal["pooled", "recording"]


class RuleSettings(TypedDict, total=False):
    """Overrides for a `Rule`. None keeps what the dataset's card says, or else the default."""

    match: Match | None
    overlap: float | None
    tolerance: float | None
    average: Average | None
    keep_touching: bool | None


@dataclass(frozen=True)
class Rule:
    """How events are paired and how recordings are averaged.

    `overlap` is the share of time that a pair must have in common. `tolerance`, in seconds, is the
    collar and the reach of a boundary hit. `keep_touching` counts rows that touch as two events.

    >>> print(Rule(match="collar", tolerance=0.05))
    match collar, tolerance 0.05 s, pooled
    """

    match: Match = "iou"
    overlap: float = 0.5
    tolerance: float = 0.1
    average: Average = "pooled"
    keep_touching: bool = False

    def __post_init__(self) -> None:
        if self.match not in get_args(Match):
            raise unknown("matching rule", self.match, get_args(Match))
        if self.average not in get_args(Average):
            raise unknown("average", self.average, get_args(Average))
        if not 0 <= self.overlap <= 1:
            raise InputError(
                f"The overlap is a share from 0 to 1, such as 0.5, not {self.overlap}."
            )
        if not 0 <= self.tolerance <= LATEST_TIME:
            raise InputError(f"The tolerance is in seconds, such as 0.1, not {self.tolerance}.")

    def overridden(self, settings: RuleSettings) -> Self:
        """This rule with those of the settings that are its own and are not None."""
        own: dict[str, Any] = {field.name: settings.get(field.name) for field in fields(self)}
        return replace(self, **{key: value for key, value in own.items() if value is not None})

    @property
    def overlap_of(self) -> str:
        """What `overlap` is a share of. A collar has none, so its curve goes by IoU."""
        wholes = {"reference": "the reference event", "shorter": "the shorter event"}
        return wholes.get(self.match, "the two events' union")

    @property
    def description(self) -> str:
        """The rule for readers."""
        share = f"at least {self.overlap:.0%} of {self.overlap_of}" if self.overlap else "any time"
        within = f"within {self.tolerance:g} s"
        test = f"both ends are {within}" if self.match == "collar" else f"they share {share}"
        blip = " Any blip inside a marked event passes." if self.match == "shorter" else ""
        average = {
            "pooled": "Counts are added over recordings before they are divided.",
            "recording": "Figures are means over recordings.",
        }[self.average]
        return (
            f"A predicted and a reference event pair if {test}.{blip} A boundary is a hit "
            f"{within}. {average}"
        )

    def __str__(self) -> str:
        overlap = "" if self.match == "collar" else f", overlap {self.overlap:g}"
        touching = ", touching rows kept apart" if self.keep_touching else ""
        average = "pooled" if self.average == "pooled" else "mean over recordings"
        return f"match {self.match}{overlap}, tolerance {self.tolerance:g} s{touching}, {average}"
