"""From samples to posteriors, holding only a few minutes of audio at a time."""

from collections.abc import Callable, Iterable, Mapping

import breathbench
from breathbench_plugins.breathgru_plus.features import SILENT, features
from breathbench_plugins.common.stream import Stream
from breathbench_plugins.neural.model import LABELS
from breathbench_plugins.neural.spectrum import Frames, stream_mel_power
from breathbench_plugins.neural.windows import in_windows

# Seconds.
_WINDOW = 8.0
_CONTEXT = 1.0


def bands_of(architecture: Mapping[str, int]) -> int:
    """The mel bands that a model hears. The three-class network's settings do not name them."""
    return architecture.get("bands", 48)


def listen(
    network: Callable[[Frames], Frames],
    bands: int,
    blocks: Iterable[breathbench.Samples],
) -> tuple[Frames, float]:
    """Each frame's class probabilities, and the seconds heard."""
    stream = Stream(blocks)

    def classify(power: Frames) -> Frames:
        posteriors = network(features(power))
        posteriors /= posteriors.sum(axis=2, keepdims=True)
        # Whatever a model has learnt, a window without any signal holds no event.
        background = [label is None for label in LABELS[: posteriors.shape[2]]]
        posteriors[power.max(axis=(1, 2)) <= SILENT] = background
        return posteriors

    return in_windows(classify, stream_mel_power(stream, bands), _WINDOW, _CONTEXT), stream.duration
