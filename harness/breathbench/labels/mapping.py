"""Which class a row has, by the user's `--label` and `--tier`."""

import functools
from collections.abc import Iterable

from breathbench.core.problems import quoted
from breathbench.core.segments import IGNORE, SPEECH
from breathbench.labels.annotation import Row
from breathbench.labels.classes import (
    BACKGROUND,
    OPTIONAL,
    LabelMap,
    folded,
    is_word,
    marker_class,
    non_speech_class,
    target_class,
    ticked_class,
    usual_class,
)
from breathbench.labels.options import Reading


class Classifier:
    """In a reference, `*` and `--tier NAME=CLASS` take in the optional classes, such as cough.

    In predictions those keep their class, so that a segmenter is never marked down for naming one.
    """

    def __init__(self, reading: Reading, predictions: bool) -> None:
        self._labels, self._predictions = LabelMap(reading.labels), predictions
        # Tier -> its class, or None where its labels decide.
        self.tiers = dict(map(_parse_tier, reading.tiers))
        # How labels were read without being asked for by name -> those labels.
        self.assumed: dict[str, dict[str, None]] = {}
        self._cached = functools.cache(self._classify)

    def classes(self, rows: Iterable[Row]) -> list[str | None]:
        """The class of each of one recording's rows, or None for an unknown label."""
        kinds = [(row.label, row.tier, row.spoken) for row in rows]
        words = dict.fromkeys((tier for _, tier, _ in kinds), 0)
        if SPEECH in (self._labels.rest, *self.tiers.values()):
            for label, tier, _ in set(kinds):
                words[tier] = min(words[tier] + is_word(label), 2)
        return [self._cached(label, tier, spoken, words[tier]) for label, tier, spoken in kinds]

    def names_a_class(self, row: Row) -> bool:
        """Whether a row is a sound or `ignore` by name, with no help from `*`."""
        named = usual_class(row.label) or ticked_class(row.label, row.tier)
        if named in OPTIONAL and (self._labels.rest or usual_class(row.tier) != named):
            named = None
        return (self._labels.get(row.label) or named) not in (None, BACKGROUND)

    def _classify(self, label: str, tier: str, spoken: bool | None, words: int) -> str | None:
        """`words` counts the different words of a transcript on the tier, up to two."""
        whole, rest = self.tiers.get(folded(tier)), self._labels.rest
        if whole == BACKGROUND:
            return whole
        if mapped := self._labels.get(label):
            return mapped
        if spoken and rest == SPEECH:
            whole = SPEECH
        usual = usual_class(label)
        named = usual or (None if whole else ticked_class(label, tier))
        if named in OPTIONAL:
            predicted = self._predictions and not (whole == SPEECH and words)
            if predicted or not (whole or rest) or (spoken is False and rest == SPEECH):
                return self._labels.get(named or "") or named
            usual = None
        elif usual and (whole not in (SPEECH, IGNORE) or marker_class(label)):
            return usual
        elif named and not usual:
            return self._assume(label, named, f"after their tier {quoted(tier)}")
        if spoken is False and rest in (None, SPEECH):
            return non_speech_class(f"[{label}]", words=False) or BACKGROUND
        if (whole or rest) == SPEECH and (
            other := self._not_speech(label, usual, words if whole else 0)
        ):
            return other
        return whole or (rest and self._assume(label, rest, "by '*'"))

    def _not_speech(self, label: str, usual: str | None, words: int) -> str | None:
        """The class of a label that would be speech only because all the others are."""
        if mark := non_speech_class(label, words=words > 1):
            return self._assume(label, self._labels.get(mark) or mark, "and not as speech")
        if usual in (None, SPEECH):
            return None
        # Praat's `silent` beside one other label is no transcript.
        if words < (2 if usual == BACKGROUND and folded(label) != "pause" else 1):
            return usual
        return self._assume(label, SPEECH, "as words of a transcript, unless --label maps them")

    def _assume(self, label: str, target: str, why: str) -> str:
        if label:
            self.assumed.setdefault(f"Read as {target}, {why}", {})[label] = None
        return target


def _parse_tier(text: str) -> tuple[str, str | None]:
    name, equals, target = text.rpartition("=")
    return (
        (folded(name), target_class(target, f"tier {name!r}")) if equals else (folded(text), None)
    )
