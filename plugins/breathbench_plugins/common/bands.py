"""A recording's power in mel bands, relative to its speech level so that gain drops out."""

from collections.abc import Callable, Iterable

import numpy as np

from breathbench_plugins.common.filterbank import band_power, decibels, triangles
from breathbench_plugins.common.stream import RATE, Floats, frames, pieces

COUNT = 32
# Hum and rumble lie below the first band, and resamplers roll off above the last.
_MELS = np.linspace(np.log1p(80 / 700), np.log1p(7600 / 700), COUNT + 2)
_CORNERS = 700 * np.expm1(_MELS)
CENTRES = _CORNERS[1:-1]

# Percentiles over a recording's frames. Readers pause for more than a twentieth of the time.
_SPEECH_PERCENTILE = 90
_FLOOR_PERCENTILE = 5
# Power this far under the speech level (80 dB) counts as silence.
_NOTHING = 1e-8
# In frames. A slab is 32 MiB, which the allocator takes from the system and gives back whole.
_CHUNK, _SLAB = 2**12, 2**18


class Bands:
    """Mel band power in centred Hann frames of `size` samples, every `hop` samples."""

    def __init__(self, blocks: Iterable[Floats], size: int = 400, hop: int = 160) -> None:
        batches = frames(blocks, size, hop, (size // 2, (size - 1) // 2))
        # Without its mean, or a recorder's DC offset would leak into the lowest band.
        centred = (batch - batch.mean(axis=1, keepdims=True) for batch in batches)
        # Frames by bands, as a share of the speech level: the power of the recording's loud frames.
        # The chunks are never joined, since a second copy of ten hours would not fit in 1 GB.
        power = band_power(centred, triangles(_CORNERS, size), size)
        slabs = pieces(power, _SLAB, _SLAB)
        self.chunks = [s[at : at + _CHUNK] for s in slabs for at in range(0, len(s), _CHUNK)]
        self.hop = hop / RATE
        total = self.between(0, np.inf)
        # The frames that are not digital silence, so that padding with zeros changes no level.
        self.audible = total > total.max(initial=0) * _NOTHING**2
        speech = np.percentile(total[self.audible], _SPEECH_PERCENTILE) if total.any() else 1
        for chunk in self.chunks:
            chunk /= speech
            chunk += _NOTHING / COUNT

    def per_frame(self, measure: Callable[[Floats], Floats]) -> Floats:
        """One value for each frame, from a `measure` of power by frame and band."""
        return np.concatenate([np.empty(0, np.float32), *map(measure, self.chunks)])

    def between(self, low: float, high: float) -> Floats:
        """Each frame's power in the bands centred from `low` to `high` Hz."""
        first, stop = np.searchsorted(CENTRES, (low, high))
        return self.per_frame(lambda power: power[:, first:stop].sum(axis=1))

    def floor(self, levels: Floats) -> float:
        """The noise floor: a low percentile of the frames' `levels`."""
        return float(np.percentile(levels[self.audible], _FLOOR_PERCENTILE))

    def level(self) -> Floats:
        """Each frame's dB relative to the speech level."""
        return decibels(self.between(0, np.inf))

    def rise(self) -> Floats:
        """Each frame's dB over the noise floor, at the frequencies where breaths are strong."""
        level = decibels(self.between(500, 5000))
        return level - self.floor(level)

    def share(self, low: float, high: float) -> Floats:
        """Each frame's share of its power that lies from `low` to `high` Hz."""
        return self.between(low, high) / self.between(0, np.inf)

    def voicing(self) -> Floats:
        """Each frame's share of power under 500 Hz, where the voice's first harmonics lie."""
        return self.share(0, 500)
