"""Which class a label means."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from breathbench.core.errors import unknown
from breathbench.core.segments import BREATH, IGNORE, SPEECH

BACKGROUND = "background"
TARGETS = (BREATH, SPEECH, IGNORE, BACKGROUND)
REST = "*"

# What aligners write between words. None is a word, so they hold in a tier of words too.
_MARKERS = "sil sp pau silb sile h# <eps> <p:> <p> <s> </s> _ #"
_USUAL = {
    name: target
    for target, names in {
        BREATH: "breath breaths breathe breathing inhale inhalation inspiration inbreath breathin "
        "breathein exhale exhalation expiration outbreath breathout breatheout",
        SPEECH: "speech speaking talk talking",
        IGNORE: "ignore ignored noscore",
        BACKGROUND: f"background nonspeech silence silent pause {_MARKERS}",
    }.items()
    for name in names.split()
}
# What people type to mark an interval on a tier whose name says what it is.
_TICKS = "x + * 1 y yes true \u2713"
_SHORT = {BREATH: "b br in out inh exh ex insp exp", SPEECH: "s"}
_BRACKETED = re.compile(r"[<\[{(](.*)[>\]})]")


def folded(text: str) -> str:
    """Text without the differences that a reader does not see, or case."""
    visible = re.sub("[\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", text))
    return " ".join(visible.casefold().split())


@lru_cache(maxsize=4096)
def usual_class(label: str) -> str | None:
    """The class of a usual name, such as `Inhale`, `in-breath` or `<sil>`."""
    name = folded(label)
    return _USUAL.get(name) or _USUAL.get(re.sub(r"[-_. <>\[\]{}()]", "", name))


def marker_class(label: str) -> str | None:
    """The same, for only those labels that cannot be a spoken word."""
    name = folded(label)
    return usual_class(name) if name in _MARKERS.split() or _BRACKETED.fullmatch(name) else None


def ticked_class(label: str, tier: str) -> str | None:
    """The class of a tier such as `breath`, for a label such as `x` that is only a tick."""
    target = usual_class(tier)
    marks = f"{_TICKS} {_SHORT.get(target or '', '')}".split()
    return target if not label or folded(label) in marks else None


def target_class(name: str, where: str) -> str:
    """The class on the right of `FROM=TO`."""
    if target := usual_class(name):
        return target
    raise unknown("class", name, TARGETS, f" for {where}")


class LabelMap:
    """A user's own names. Case is ignored, unless two of the names differ in nothing else."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        self._exact = {
            name.strip(): target_class(to, f"label {name!r}") for name, to in labels.items()
        }
        self.rest = self._exact.pop(REST, None)
        self._folded = {folded(name): target for name, target in self._exact.items()}

    def get(self, label: str) -> str | None:
        return self._exact.get(label) or self._folded.get(folded(label))
