"""First labels: Silero finds the pauses, and a rule listens for a breath in each.

A breath is a swell of noise that rises out of the pause and falls back into it. That tells it from
the echo of the last word, which only falls, and from the first sound of the next, which only rises.
"""

from functools import cache
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from breathbench import Samples
from breathbench_plugins.neural.spectrum import HOP, RATE
from breathbench_plugins.neural.targets import runs
from recipes.levels import Track, breath_level

# Lengths are in frames, and levels in dB.
_SPEECH_PROBABILITY = 0.75
_SHORTEST_PAUSE = 12
_SHORTEST_BREATH = 10
_CLEAR_SWELL = 4.0
_FAINT_SWELL = 2.0


def find_pauses(samples: Samples, hearing: float) -> list[tuple[slice, int]]:
    """Each pause's frames, and a vote on a breath in it: 1 for, -1 against, and 0 if unsure."""
    level = breath_level(samples, hearing)
    probability = _silero().audio_forward(samples, RATE)
    centres = (np.arange(len(probability)) + 0.5) * 512 / RATE
    quiet = np.interp(np.arange(len(level)) * HOP, centres, probability) < _SPEECH_PROBABILITY
    for start, stop in runs(~quiet):
        quiet[start:stop] = stop - start < 8  # Silero flickers on a loud breath
    return [
        _judge(level, start, stop)
        for start, stop in runs(quiet)
        if stop - start >= _SHORTEST_PAUSE or start == 0 or stop == len(level)
    ]


def _judge(level: Track, start: int, stop: int) -> tuple[slice, int]:
    first = max(start - 5, 0)  # Silero is late to notice the end of speech
    heard = level[first : stop + 1]
    from_left = np.minimum.accumulate(heard)
    from_right = np.minimum.accumulate(heard[::-1])[::-1]
    # The recording may begin or end in the middle of a breath.
    valley = np.maximum(from_left * (start > 0), from_right * (stop < len(level)))
    swell = heard - valley
    sustained = median_filter(swell, 2 * _SHORTEST_BREATH - 1, mode="constant")
    peak = int(sustained.argmax())
    if sustained[peak] >= _CLEAR_SWELL:
        top = float(np.percentile(heard[max(peak - 8, 0) : peak + 9], 70))
        audible = (heard > max(2.5, top - 18)) & (swell > 0.5)
        a, b = max(runs(audible), key=lambda run: swell[run[0] : run[1]].sum(), default=(0, 0))
        if b - a >= _SHORTEST_BREATH:
            return slice(min(start, first + a), stop), 1
    hushed = np.percentile(heard[5:] if len(heard) > 5 else heard, 40) < 6
    return slice(start, stop), -1 if sustained[peak] < _FAINT_SWELL and hushed else 0


@cache
def _silero() -> Any:
    import silero_vad

    return silero_vad.load_silero_vad(sequence=True)
