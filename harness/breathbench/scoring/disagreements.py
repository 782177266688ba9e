"""The places where two sets of labels for the same recordings differ."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from breathbench.core.segments import CLASSES, IGNORE, MICROSECONDS, Segment
from breathbench.scoring.events import STRIDE, Events, events_by_label
from breathbench.scoring.matching import Matching
from breathbench.scoring.rule import Rule

Kind = Literal["only_reference", "only_other", "start", "end"]


class Disagreement(NamedTuple):
    """An event without a partner, or the time between two partners' starts or ends, in seconds."""

    recording: str
    start: float
    end: float
    label: str
    kind: Kind


def disagreements(
    reference: Mapping[str, Iterable[Segment]],
    other: Mapping[str, Iterable[Segment]],
    rule: Rule | None = None,
) -> list[Disagreement]:
    """For the recordings of `reference`, in order of time. Events pair as they do for scores.

    Partners disagree where a boundary is off by more than the rule's tolerance. Sounds are not
    compared in time that either side ignores, but the `ignore` segments themselves are.

    >>> one = {"a": [(1, 2, "breath"), (4, 5, "breath")]}
    >>> [tuple(found) for found in disagreements(one, {"a": [(1.05, 2.3, "breath")]})]
    [('a', 2.0, 2.3, 'breath', 'end'), ('a', 4.0, 5.0, 'breath', 'only_reference')]
    """
    rule, ids = rule or Rule(), list(reference)
    sides = [{id: list(side[id]) for id in ids} for side in (reference, other)]
    ignored = events_by_label({id: sides[0][id] + sides[1][id] for id in ids})[IGNORE]
    left, right = (events_by_label(side, rule.keep_touching) for side in sides)
    compared = {
        label: (left[label].scored(ignored), right[label].scored(ignored)) for label in CLASSES
    }
    compared[IGNORE] = left[IGNORE], right[IGNORE]
    found = sorted(
        (start, -end, label, kind)
        for label, events in compared.items()
        for kind, spans in _differences(Matching(*events, rule, len(ids)))
        for start, end in zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)
    )
    return [
        Disagreement(
            ids[start // STRIDE],
            start % STRIDE / MICROSECONDS,
            -end % STRIDE / MICROSECONDS,
            label,
            kind,
        )
        for start, end, label, kind in found
    ]


def _differences(m: Matching) -> Iterator[tuple[Kind, Events]]:
    yield "only_reference", Events(*np.delete(m.reference, m.left[m.pairs], axis=1))
    yield "only_other", Events(*np.delete(m.predicted, m.right[m.pairs], axis=1))
    boundaries: tuple[Kind, Kind] = "start", "end"
    for kind, one, two in zip(boundaries, m.paired_reference, m.paired_predicted, strict=True):
        between = Events(np.minimum(one, two), np.maximum(one, two))
        yield kind, between.take(between.lengths > round(m.rule.tolerance * MICROSECONDS))
