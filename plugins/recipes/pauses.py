"""First labels: Silero finds the pauses, and a rule listens for a breath in each.

A breath is a swell of noise that rises out of the pause and falls back into it. That tells it from
the echo of the last word, which only falls, and from the first sound of the next, which only rises.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

import breathbench
from breathbench_plugins.neural.spectrum import HOP, RATE, decibels, mel_power
from breathbench_plugins.neural.targets import runs

# Lengths are in frames, and levels in dB.
_SPEECH_PROBABILITY = 0.75
_SHORTEST_PAUSE = 12
_SHORTEST_BREATH = 10
_BREATH_BANDS = slice(6, 35)  # 500 Hz to 5.5 kHz
_CLEAR_SWELL = 4.0
_FAINT_SWELL = 2.0


@dataclass(frozen=True)
class Pause:
    """Frame numbers. A pause that is not `sure` may or may not hold a breath."""

    start: int
    stop: int
    breath: tuple[int, int] | None
    sure: bool


def find_pauses(samples: breathbench.Samples, hearing: float = 68) -> list[Pause]:
    """Sound more than `hearing` dB below the speech is silence, as in the published features."""
    level = _level_above_floor(samples, hearing)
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


def _judge(level: NDArray[np.float32], start: int, stop: int) -> Pause:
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
            return Pause(min(start, first + a), stop, (first + a, min(first + b, stop)), True)
    hushed = np.percentile(heard[5:] if len(heard) > 5 else heard, 40) < 6
    return Pause(start, stop, None, bool(sustained[peak] < _FAINT_SWELL and hushed))


def _level_above_floor(samples: breathbench.Samples, hearing: float) -> NDArray[np.float32]:
    """Each frame's level where breaths are loudest, once the noise floor is made flat and 0 dB."""
    power = mel_power(samples, 40)
    inaudible = np.percentile(power.mean(axis=1), 95) / 10 ** (hearing / 10) + 1e-14
    power = power[:, _BREATH_BANDS] + np.float32(inaudible)
    loudness = uniform_filter1d(np.log(power).mean(axis=1), 5)
    floor = power[loudness <= np.percentile(loudness, 4)].mean(axis=0)
    level: NDArray[np.float32] = median_filter(decibels((power / floor).mean(axis=1), 1), 3)
    return level


@cache
def _silero() -> Any:
    import silero_vad

    return silero_vad.load_silero_vad(sequence=True)
