"""What a study of breathing takes from each recording's segments."""

from collections.abc import Iterable
from math import nan
from statistics import fmean, median

import numpy as np

from breathbench.core.segments import BREATH, MICROSECONDS, SPEECH, Segment
from breathbench.scoring.events import events_by_label


def summarise(segments: Iterable[Segment], duration: float) -> dict[str, float]:
    """Breaths a minute, breath and phrase lengths in seconds, and each class's share of the time.

    A phrase is the speech between two breaths, or between a breath and either end of the
    recording, from its first sound to its last. A value with nothing to measure is NaN.
    """
    events = events_by_label({"": segments})
    breaths, speech = events[BREATH], events[SPEECH].without(events[BREATH])
    breaths_before = np.searchsorted(breaths.starts, speech.starts)
    opens = np.diff(breaths_before, prepend=-1) > 0
    phrases = speech.ends[np.roll(opens, -1)] - speech.starts[opens]
    per_second = 1 / duration if duration else nan
    row = {
        "duration_s": duration,
        "breaths": breaths.starts.size,
        "breaths_per_minute": 60 * breaths.starts.size * per_second,
        **_lengths("breath", (breaths.lengths / MICROSECONDS).tolist()),
        "phrases": phrases.size,
        **_lengths("phrase", (phrases / MICROSECONDS).tolist()),
        "breath_share": float(breaths.lengths.sum()) / MICROSECONDS * per_second,
        "speech_share": float(speech.lengths.sum()) / MICROSECONDS * per_second,
    }
    row["other_share"] = max(1 - row["breath_share"] - row["speech_share"], 0.0)
    return {name: round(value, 6) for name, value in row.items()}


def _lengths(name: str, seconds: list[float]) -> dict[str, float]:
    return {
        f"{name}_mean_s": fmean(seconds) if seconds else nan,
        f"{name}_median_s": median(seconds) if seconds else nan,
    }
