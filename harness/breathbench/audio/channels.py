"""Recordings with several channels: whether they hold one sound, and how to mix them."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

# A channel with less than this share of the loudest one's power has nothing plugged in.
_DEAD = 1e-3
# A channel that correlates with the first live one below this is wired the other way round.
_INVERTED = -0.5
# Levels are measured this many times a second.
_FRAME_RATE = 10


class ChannelStatistics:
    """Covariance and levels over a whole recording, since its start may be only room noise."""

    def __init__(self) -> None:
        self._scatter: NDArray[np.float64] = np.zeros((1, 1))
        self._powers: list[NDArray[np.float64]] = []

    def add(self, block: NDArray[np.float32], rate: int) -> None:
        if block.shape[1] > 1:
            channels = np.ascontiguousarray(block.T, np.float64)
            channels -= channels.mean(axis=1, keepdims=True)
            self._scatter = self._scatter + channels @ channels.T
            size = rate // _FRAME_RATE
            count = len(block) // size
            frames = channels[:, : count * size].reshape(len(channels), count, size)
            # The change over 0.5 ms leaves out wind and rumble, which reach only one microphone.
            lag = max(rate // 2000, 1)
            self._powers.append((frames[..., lag:] - frames[..., :-lag]).var(axis=2))

    def weights(self) -> tuple[float, ...]:
        """Each channel's share of the mix. A quiet one stays in: it may be a quiet speaker."""
        power = self._scatter.diagonal()
        if not power.any():
            return (1 / len(power),) * len(power)
        live = power > _DEAD * power.max()
        first = live.argmax()
        inverted = self._scatter[first] < _INVERTED * np.sqrt(power[first] * power)
        return tuple((np.where(inverted, -1.0, 1.0) * (power > 0) / live.sum()).tolist())

    def differ(self) -> bool:
        """Whether two channels hold different sound.

        This goes by levels, since two microphones give one talker quite different waveforms.
        """
        if sum(powers.shape[1] for powers in self._powers) < 2 * _FRAME_RATE:
            return False
        levels = 10 * np.log10(np.hstack(self._powers) + 1e-12)
        # Anything far below the loudest sound is silence, be it hiss or zeros.
        levels = np.maximum(levels, np.percentile(levels, 95, axis=1).max() - 55)
        return any(_take_turns(a, b) or _unrelated(a, b) for a, b in permutations(levels, 2))


def _sounding(levels: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The frames that stand clear of a channel's own background."""
    return np.asarray(levels > np.percentile(levels, 5) + 12)


def _held(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each level or the one before it, since a sound reaches a far microphone late, as echoes."""
    return np.maximum(levels, np.roll(levels, 1))


def _take_turns(a: NDArray[np.float64], b: NDArray[np.float64]) -> bool:
    """Each is at times much the louder. Wind or a hand on one microphone works only one way."""
    in_a, in_b = _sounding(a), _sounding(b)
    least = min(np.sum(in_a & (a > _held(b) + 6)), np.sum(in_b & (b > _held(a) + 6)))
    return bool(least >= max(_FRAME_RATE / 2, 0.02 * np.sum(in_a | in_b)))


def _unrelated(a: NDArray[np.float64], b: NDArray[np.float64]) -> bool:
    """`b` does not rise and fall with `a`, and is either as loud or has sounds of its own."""
    if _sounding(a).sum() < _FRAME_RATE:
        return False
    loud = np.percentile(b, 95) > np.percentile(a, 95) - 10
    own = (_sounding(b) & (b > np.median(b) + 6)).sum() >= _FRAME_RATE
    related = np.cov(a, b, bias=True)[0, 1] > 0.3 * a.std() * b.std()
    return bool((loud or own) and not related)
