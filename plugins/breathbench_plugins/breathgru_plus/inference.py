"""From samples to posteriors, holding only a few minutes of audio at a time."""

import math
from collections.abc import Callable, Iterable, Iterator

import breathbench
from breathbench_plugins.breathgru_plus.features import BANDS, SILENT, features
from breathbench_plugins.neural.model import LABELS
from breathbench_plugins.neural.spectrum import RATE, Frames, stream_mel_power
from breathbench_plugins.neural.windows import in_windows

# Seconds.
WINDOW = 8.0
_CONTEXT = 1.0


def listen(
    network: Callable[[Frames], Frames],
    blocks: Iterable[breathbench.Samples],
    sensitivity: float = 0.0,
) -> tuple[Frames, float]:
    """Each frame's class probabilities, and the seconds heard."""
    count = 0

    def counted() -> Iterator[breathbench.Samples]:
        nonlocal count
        for block in blocks:
            count += len(block)
            yield block

    def classify(power: Frames) -> Frames:
        posteriors = network(features(power))
        posteriors[..., LABELS.index(breathbench.BREATH)] *= math.exp(sensitivity)
        posteriors /= posteriors.sum(axis=2, keepdims=True)
        # Whatever a model has learnt, a window without any signal holds no event.
        posteriors[power.max(axis=(1, 2)) <= SILENT] = [label is None for label in LABELS]
        return posteriors

    return in_windows(classify, stream_mel_power(counted(), BANDS), WINDOW, _CONTEXT), count / RATE
