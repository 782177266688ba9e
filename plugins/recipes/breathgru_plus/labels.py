"""Three-class labels: first from the rule alone, then from the rule and a model together."""

import numpy as np
from numpy.typing import NDArray

import breathbench
from breathbench_plugins.neural.spectrum import HOP
from breathbench_plugins.neural.targets import runs
from recipes.corpus import (
    BACKGROUND,
    BREATH,
    IGNORE,
    SPEECH,
    as_segments,
    unbroken_speech,
)
from recipes.pauses import Pause, find_pauses

# dB below the speech: deep enough for what a noise gate leaves of a breath.
_HEARING = 85
# The teacher's probability of a breath, plus or minus the rule's vote, must pass one of these.
_YES, _NO = 0.7, 0.3
_VOTE = 0.15
# Frames in a breath, and twice as many where Silero heard only speech.
_SHORTEST = 9


def by_rule(samples: breathbench.Samples) -> list[breathbench.Segment]:
    """A breath takes only its own sound. Pauses that the rule cannot judge are ignored."""
    return as_segments(_without_releases(_rule(samples, find_pauses(samples, _HEARING))), samples)


def with_teacher(
    teacher: breathbench.Segmenter, samples: breathbench.Samples
) -> list[breathbench.Segment]:
    """The teacher settles the rule's doubts, and finds the breaths that Silero took for speech."""
    pauses, heard = find_pauses(samples, _HEARING), teacher.segment(samples)
    assert isinstance(heard, breathbench.Segmentation)
    frames = _rule(samples, pauses)
    belief = heard.probabilities[breathbench.BREATH].copy()
    for pause in pauses:
        belief[pause.start : pause.stop] += _VOTE if pause.breath else -_VOTE * pause.sure
    breath = np.zeros(len(frames), bool)
    found = breathbench.frame_labels(heard, hop=HOP, count=len(frames))[breathbench.BREATH]
    for start, stop in runs(found):
        sure = np.percentile(belief[start:stop], 75) >= _YES
        paused = (frames[start:stop] != SPEECH).any()
        breath[start:stop] = sure and stop - start >= _SHORTEST * (1 if paused else 2)
        frames[start:stop] = IGNORE
    for pause in pauses:
        span = slice(pause.start, pause.stop)
        settled = breath[span].any() or belief[span].max() < _NO
        frames[span] = BACKGROUND if settled else IGNORE
    frames[breath] = BREATH
    return as_segments(_without_releases(frames), samples)


def _without_releases(frames: NDArray[np.intp]) -> NDArray[np.intp]:
    """A short puff that clings to the last word, far from the next, is that word's final t or k."""
    for start, stop in runs(frames == BREATH):
        spoken = np.flatnonzero(frames[max(start - 7, 0) : start] == SPEECH)
        if spoken.size and stop - start < 25 and not (frames[stop : stop + 20] == SPEECH).any():
            frames[max(start - 7, 0) + spoken[-1] : stop] = SPEECH
    return frames


def _rule(samples: breathbench.Samples, pauses: list[Pause]) -> NDArray[np.intp]:
    frames = unbroken_speech(samples)
    for pause in pauses:
        frames[pause.start : pause.stop] = BACKGROUND if pause.sure else IGNORE
        if pause.breath:
            frames[slice(*pause.breath)] = BREATH
    return frames
