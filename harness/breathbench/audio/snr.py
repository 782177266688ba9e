"""Estimating a recording's signal-to-noise ratio without labels."""

from collections.abc import Iterable, Iterator

import numpy as np

from breathbench.core.samples import Samples

_FRAME_SECONDS = 0.032
# Far below the quietest 24-bit sound.
_SILENCE = 1e-16


class NoiseMeter:
    """Takes speech with pauses, block by block. The loudest frames are speech; the quietest, noise.

    >>> meter = NoiseMeter(16_000)
    >>> meter.add(np.sin(np.arange(32_000)) * np.repeat([0.5, 0.005], 16_000))
    >>> meter.snr_db
    40.0
    """

    def __init__(self, sample_rate: int) -> None:
        self._size = round(_FRAME_SECONDS * sample_rate)
        self._held = np.empty(0, np.float32)
        self._powers = [self._held]

    def add(self, block: Samples) -> None:
        samples = np.concatenate([self._held, block])
        whole = len(samples) // self._size * self._size
        frames = samples[:whole].reshape(-1, self._size)
        # Their variance, so that a constant offset is no noise.
        frames -= frames.mean(axis=1, keepdims=True)
        self._powers.append(np.vecdot(frames, frames) / self._size)
        self._held = samples[whole:].copy()

    def passing(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        """The same blocks, each added on its way."""
        for block in blocks:
            self.add(block)
            yield block

    @property
    def snr_db(self) -> float | None:
        """The 95th percentile of the frames' power over the 5th, or None without any sound."""
        powers = np.sort(np.concatenate(self._powers))
        # Recorders pad with digital silence, which says nothing of the room.
        if not (powers := powers[powers > _SILENCE]).size:
            return None
        tail = powers.size // 20
        return round(10 * float(np.log10(powers[-1 - tail] / powers[tail])), 1)
