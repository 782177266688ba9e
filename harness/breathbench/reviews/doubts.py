"""The places that a rater should look at first."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from breathbench.core.frames import segments_from_frames
from breathbench.core.probabilities import threshold_of
from breathbench.core.segments import BREATH, IGNORE, SPEECH, Segment
from breathbench.execution.prediction import Prediction
from breathbench.scoring.disagreements import disagreements
from breathbench.scoring.rule import Rule

# Probabilities: below the first an event is unsure, and above the second a breath is possible.
_CONFIDENT, _POSSIBLE = 0.8, 0.2
# In seconds: a pause with room for a breath, and the lengths of most breaths.
_LONG_PAUSE = 0.4
_SHORTEST, _LONGEST = 0.1, 3.0


@dataclass(frozen=True)
class Doubt:
    start: float
    end: float
    # The classes that are in question.
    labels: tuple[str, ...]
    reason: str
    # Whether a rater has accepted or changed the labels here.
    settled: bool = False


def doubts_about(
    segments: Sequence[Segment],
    confidences: Sequence[float] | None = None,
    misses: Iterable[Segment] = (),
) -> list[Doubt]:
    """Unsure events and likely misses, in order of time. Ignored time has none.

    >>> [doubt.reason for doubt in doubts_about([(0, 1, "speech"), (1.5, 2, "speech")])]
    ['A pause of 0.50 s has no breath']
    """
    found = [
        Doubt(start, end, (label,), f"A {label} may have been missed")
        for start, end, label in misses
    ]
    found += _outside(found, list(_empty_pauses(segments)))
    for (start, end, label), sure in zip(segments, confidences or [1] * len(segments), strict=True):
        if sure < _CONFIDENT:
            found.append(Doubt(start, end, (label,), f"The segmenter is unsure of this {label}"))
        elif label == BREATH and not _SHORTEST <= round(end - start, 6) <= _LONGEST:
            found.append(Doubt(start, end, (label,), f"This breath lasts {end - start:.2f} s"))
    ignored = [(start, end) for start, end, label in segments if label == IGNORE]
    found = [d for d in found if not any(a <= d.start and d.end <= b for a, b in ignored)]
    return sorted(found, key=lambda doubt: doubt.start)


def near_misses(found: Prediction) -> list[Segment]:
    """Stretches where a breath was possible, and that touch none that the segmenter found."""
    if not (frames := found.probabilities):
        return []
    possible = threshold_of(frames.levels(BREATH).astype(float)) >= _POSSIBLE
    stretches = segments_from_frames(
        possible,
        [None, BREATH],
        hop=frames.hop,
        duration=found.duration,
        centred=frames.offset == 0,
        shortest={BREATH: _SHORTEST},
    )
    breaths = [segment for segment in found.segments if segment.label == BREATH]
    starts, ends = sorted(b.start for b in breaths), sorted(b.end for b in breaths)
    return [s for s in stretches if bisect_right(starts, s.end) == bisect_left(ends, s.start)]


def differences(raters: dict[str, list[Segment]], rule: Rule, speech: bool = True) -> list[Doubt]:
    """Where two raters disagree. Disagreements that overlap are one place.

    Speech is compared by time, or one pause would put two whole phrases in question.
    """
    (one, first), (other, second) = raters.items()
    places = list(_speech_of_only_one(raters, rule.tolerance)) if speech else []
    for _, start, end, label, kind in disagreements({"": first}, {"": second}, rule):
        reason = {
            "only_reference": f"Only {one} has this {label}",
            "only_other": f"Only {other} has this {label}",
        }.get(kind, f"The {kind} of this {label} differs by {end - start:.2f} s")
        if label != SPEECH:
            places.append(Doubt(start, end, (label,), reason))
    found: list[Doubt] = []
    for place in sorted(places, key=lambda place: place.start):
        if found and place.start < (last := found[-1]).end:
            labels = tuple(dict.fromkeys(last.labels + place.labels))
            reason = f"{one} and {other} differ on {' and '.join(labels)}"
            found[-1] = Doubt(last.start, max(last.end, place.end), labels, reason)
        else:
            found.append(place)
    return found


def _speech_of_only_one(raters: dict[str, list[Segment]], tolerance: float) -> Iterator[Doubt]:
    edges = sorted(
        (time, step, name)
        for name, segments in raters.items()
        for start, end, label in segments
        if label == SPEECH
        for time, step in ((start, 1), (end, -1))
    )
    depths = dict.fromkeys(raters, 0)
    for (start, step, name), (end, _, _) in pairwise(edges):
        depths[name] += step
        marking = [name for name, depth in depths.items() if depth]
        if len(marking) == 1 and round(end - start, 6) > tolerance:
            yield Doubt(start, end, (SPEECH,), f"Only {marking[0]} has speech here")


def _empty_pauses(segments: Sequence[Segment]) -> Iterator[Doubt]:
    ordered = sorted(segments)
    reached = accumulate((end for _, end, _ in ordered), max)
    for ((_, _, before), (end, _, after)), start in zip(pairwise(ordered), reached, strict=False):
        if before == after == SPEECH and round(end - start, 6) >= _LONG_PAUSE:
            yield Doubt(start, end, (BREATH,), f"A pause of {end - start:.2f} s has no breath")


def _outside(taken: list[Doubt], others: list[Doubt]) -> list[Doubt]:
    """Those of `others` that hold the middle of none of `taken`."""
    middles = sorted((doubt.start + doubt.end) / 2 for doubt in taken)
    return [d for d in others if bisect_right(middles, d.start) == bisect_right(middles, d.end)]
