"""Model-made labels, from what a recording is known to hold, its levels and a teacher model.

What stays doubtful is labelled `ignore`. Lengths are in 10 ms frames, and levels in dB.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_closing, binary_dilation, median_filter, uniform_filter1d

import breathbench
from breathbench import Samples, Segment, Segmentation
from breathbench_plugins.neural.spectrum import HOP, RATE
from breathbench_plugins.neural.targets import runs
from recipes.levels import Track, levels, periodicity, swells
from recipes.pauses import find_pauses

# One of these for each frame.
Kinds = NDArray[np.intp]
SPEECH, BREATH, BACKGROUND, COUGH, IGNORE = range(5)
_NAMES = (breathbench.SPEECH, breathbench.BREATH, None, breathbench.COUGH, breathbench.IGNORE)

# The teacher's probability of a breath, plus or minus the rule's vote, must pass one of these.
_YES, _NO = 0.7, 0.3
_VOTE = 0.15
_SHORTEST_BREATH = 9
# Over the floor: what is lower is background, and a swell that is higher is surely a sound.
_QUIET, _CLEAR = 3.0, 5.5
_VOICED, _MAYBE_VOICED = 0.5, 0.35


def breathing(samples: Samples, teacher: Segmentation) -> list[Segment]:
    """Every unvoiced swell that lasts is a breath."""
    _, level = levels(samples, 60)
    kinds = np.where(uniform_filter1d(level, 9) > _QUIET, IGNORE, BACKGROUND)
    if np.percentile(level, 90) < _CLEAR:  # the breaths are lost in the floor
        kinds[:] = IGNORE
    _mark_breaths(kinds, level, periodicity(samples) > 0.65, depth=25, shortest=16)
    return _segments(_reviewed(kinds, teacher, BREATH), samples)


def coughing(samples: Samples, teacher: Segmentation) -> list[Segment]:
    """A loud sound that starts at once is a cough, and a soft swell between coughs a breath."""
    loudness, level = levels(samples)
    coughs, sudden = _coughs(loudness, level), level - np.roll(level, 3) > 16
    harsh = binary_dilation(sudden | (loudness > -14), iterations=6)
    harsh |= periodicity(samples) > _VOICED
    kinds = np.where(uniform_filter1d(level, 5) > _QUIET + 1, IGNORE, BACKGROUND)
    for a, b in runs(coughs):
        kinds[max(a - 4, 0) : a] = BACKGROUND
        kinds[a:b] = COUGH if b - a >= 12 else IGNORE
    for a, b in runs(~coughs):
        # A cough's echo only falls. A breath rises out of it.
        risen = np.flatnonzero(level[a:b] > np.minimum.accumulate(level[a:b]) + 3.5)
        first = a + int(level[a : a + risen[0]].argmin()) if risen.size else b
        first = first if a > 0 else 0  # before the first cough there is no echo
        echo = slice(min(a + 6, first), first)
        kinds[echo][loudness[echo] < -30] = BACKGROUND
        gap = slice(first, b - 1)
        _mark_breaths(kinds[gap], level[gap], harsh[gap], depth=14, shortest=15)
    return _segments(_reviewed(kinds, teacher, BREATH, COUGH), samples)


def speaking(samples: Samples, teacher: Segmentation) -> list[Segment]:
    """Silero finds the pauses. The teacher and a rule vote on a breath in each."""
    usual = np.float32(np.percentile(np.abs(samples), 98))
    pauses = find_pauses(samples * (0.15 / (usual + 1e-9)), 85)  # Silero misses faint speech
    voice = periodicity(samples)
    _, level = levels(samples, 85)
    belief = teacher.probabilities[breathbench.BREATH].copy()
    spoken = teacher.probabilities[breathbench.SPEECH] > 0.5
    kinds = np.full(len(belief), SPEECH)
    for span, vote in pauses:
        belief[span] += _VOTE * vote
        kinds[span] = BACKGROUND
    breath = np.zeros(len(kinds), bool)
    for a, b in runs(_found(teacher, BREATH, len(kinds))):
        shortest = _SHORTEST_BREATH * (1 if (kinds[a:b] != SPEECH).any() else 2)
        sure = np.percentile(belief[a:b], 75) >= _YES and np.percentile(level[a:b], 75) > 1.5
        sure &= ((voice[a:b] > _VOICED) & (level[a:b] > 15)).mean() < 0.3  # fainter is a hum
        breath[a:b] = sure and b - a >= shortest
        kinds[a:b] = IGNORE
    for span, vote in pauses:
        settled = breath[span].any() or (belief[span].max() < _NO and vote <= 0)
        doubtful = (level[span] > _QUIET) | (belief[span] > _NO)
        doubtful = spoken[span] & (level[span] > 10) | doubtful & (not settled)
        kinds[span] = np.where(doubtful, IGNORE, BACKGROUND)
    # Silero takes loud breaths for speech, but no part of a word is this far from a vowel.
    kinds[(kinds == SPEECH) & ~binary_dilation(voice > _MAYBE_VOICED, iterations=30)] = IGNORE
    for a, b in runs(breath):
        before = np.flatnonzero(kinds[max(a - 7, 0) : a] == SPEECH)
        if before.size and b - a < 25 and not (kinds[b : b + 20] == SPEECH).any():
            kinds[max(a - 7, 0) + before[-1] : b] = SPEECH  # the last word's final t or k
        elif before.size and _only_falls(level[a:b]):
            kinds[a:b] = IGNORE  # an echo, or the word's own air
        else:
            kinds[a:b] = BACKGROUND
            kinds[a + _onset(level[a:b], 10) : b - _onset(level[a:b][::-1], 14)] = BREATH
    return _segments(kinds, samples)


def _coughs(loudness: Track, level: Track) -> NDArray[np.bool_]:
    coughs = np.zeros(len(level), bool)
    for a, b in swells(loudness, 11):
        peak = a + int(loudness[a:b].argmax())
        if loudness[peak] < -18 or level[peak] < 13:
            continue
        body = binary_closing((loudness > loudness[peak] - 28) & (level > 7), np.ones(4, bool))
        stop = peak + int(np.append(body[peak:b], False).argmin())
        strong = a + int(np.argmax(loudness[a:b] > loudness[peak] - 10))
        hushed = (loudness < loudness[peak] - 22) | (level < 6)
        if lead := [i for i in range(max(strong - 7, -1), strong) if i < 0 or hushed[i]]:
            coughs[lead[-1] + 1 : stop] = True
        elif coughs[max(a - 6, 0) : a + 1].any():
            coughs[max(a - 6, 0) : stop] = True
    # The voiced end of a cough may be much weaker than its burst, and follow a short hush.
    for a, b in runs(binary_closing((loudness > -30) & (level > 10), np.ones(3, bool))):
        if b - a < 20 and (before := np.flatnonzero(coughs[max(a - 10, 0) : a + 1])).size:
            coughs[max(a - 10, 0) + before[-1] : b] = True
    return coughs


def _only_falls(level: Track) -> bool:
    smooth = median_filter(level, 5, mode="nearest")
    rise = (smooth - np.minimum.accumulate(smooth)).max()
    return bool(rise < 2 and smooth[0] - smooth[-1] > 6)


def _onset(level: Track, depth: float) -> int:
    """Where a breath has risen to within `depth` of its top, past any echo of the last word."""
    third = len(level) // 3
    valley = int(level[: third + 1].argmin())
    top = np.percentile(level[valley:], 80)
    if top - level[valley] < 3:
        return 0
    threshold = max(top - depth, level[valley] + 3.5 / depth * (top - level[valley]))
    return min(valley + int(np.argmax(median_filter(level, 5)[valley:] >= threshold)), third)


def _mark_breaths(
    kinds: Kinds, level: Track, unlike: NDArray[np.bool_], depth: float, shortest: int
) -> None:
    """A breath lasts while it is within `depth` of its top. Few of its frames are `unlike` one."""
    if len(level) < 16:
        return
    sustained = median_filter(level, 11, mode="nearest")
    for a, b in swells(sustained, min(7, sustained.max() - 1)):
        top = sustained[a:b].max()
        audible = sustained[a:b] > max(top - depth, _QUIET, 0.3 * top)
        start, stop = (a + at for at in max(runs(audible), key=np.ptp, default=(0, 0)))
        if top >= _CLEAR and stop - start >= shortest and unlike[start:stop].mean() < 0.25:
            kinds[max(start - 8, a) : start] = BACKGROUND
            kinds[start:stop] = BREATH


def _reviewed(kinds: Kinds, teacher: Segmentation, *possible: int) -> Kinds:
    """A teacher that knows coughs can doubt the rule's events and settle its doubts."""
    if breathbench.COUGH not in teacher.probabilities:
        return kinds
    belief = {kind: teacher.probabilities[str(_NAMES[kind])] for kind in (SPEECH, BREATH, COUGH)}
    for kind in possible:
        for a, b in runs(kinds == kind):
            if belief[kind][a:b].mean() < _NO:
                kinds[a:b] = IGNORE
    for kind in possible:
        for a, b in runs(_found(teacher, kind, len(kinds))):
            if not (kinds[a:b] == kind).any():
                kinds[a:b] = kind if belief[kind][a:b].mean() > 0.8 and b - a >= 15 else IGNORE
        grown = binary_dilation(kinds == kind, iterations=0, mask=belief[kind] > 0.85)
        kinds[grown & (kinds == IGNORE)] = kind
    kinds[(kinds == IGNORE) & (sum(belief.values()) < 0.1)] = BACKGROUND
    return kinds


def _found(teacher: Segmentation, kind: int, count: int) -> NDArray[np.bool_]:
    return breathbench.frame_labels(teacher, hop=HOP, count=count)[str(_NAMES[kind])]


def _segments(kinds: Kinds, samples: Samples) -> list[Segment]:
    return breathbench.segments_from_frames(kinds, _NAMES, hop=HOP, duration=len(samples) / RATE)
