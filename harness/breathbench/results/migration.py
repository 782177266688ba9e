"""Bringing a result that an earlier release saved up to today's format, in memory."""

from dataclasses import replace

import numpy as np

from breathbench.core.segments import BREATH, MICROSECONDS, SPEECH
from breathbench.results.model import Result
from breathbench.scoring.counts import Counts


def from_format_1(result: Result) -> Result:
    """Format 1 knew two classes, kept slivers, and did not notice a segmenter's own output."""
    # Its labels are not at hand, but three events that agree to the microsecond are no accident.
    copied = (result.arrays.agreeing(within=0) >= 3).sum(axis=1).tolist()
    segmenters = [replace(i, own_output=n) for i, n in zip(result.segmenters, copied, strict=True)]
    kept = _has_ignored_time(result)
    result = replace(result, segmenters=segmenters, classes=(BREATH, SPEECH), kept_slivers=kept)
    return replace(result, scores=result.caveats.added_to(result.scores))


def _has_ignored_time(result: Result) -> bool:
    """A result holds no labels, but ignored time was cut from its prediction of all speech."""
    counts = Counts.from_table(result.all_speech, ())
    scored = counts.columns["predicted_us"][0, counts.classes.index(SPEECH)]
    whole = np.rint(result.recordings["duration"].to_numpy() * MICROSECONDS)
    return not (whole - scored <= 1).all()  # the two were rounded separately
