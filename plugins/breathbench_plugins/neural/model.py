"""A model folder: `network.onnx` holds the weights and `settings.json` the rest."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

import breathbench
from breathbench_plugins.common.runtime import cpu_session
from breathbench_plugins.common.stream import windows
from breathbench_plugins.neural.decoder import Duration, viterbi
from breathbench_plugins.neural.spectrum import HOP, Frames

NETWORK = "network.onnx"
SETTINGS = "settings.json"
# The networks' outputs, in order. A network with fewer has the first of them.
LABELS = (breathbench.SPEECH, breathbench.BREATH, None, breathbench.COUGH)
# Windows at once. More are slower, because they leave the processor's cache.
_BATCH = 6

# From a batch of features to the probability of each class in each frame.
Posteriors = Callable[[Frames], Frames]


@dataclass(frozen=True)
class Settings:
    segmenter: str
    # The network's constructor arguments.
    architecture: dict[str, bool | int]
    # One for each class.
    durations: list[Duration]


class Model:
    """Runs on onnxruntime, so that the CPU needs no torch."""

    def __init__(self, folder: Path, segmenter: str) -> None:
        def unusable(reason: object) -> breathbench.InputError:
            return breathbench.InputError(
                f"{folder} is not a {segmenter} model ({reason}). "
                f"Give a folder that `breathbench train -s {segmenter}` wrote."
            )

        try:
            self.settings = msgspec.json.decode((folder / SETTINGS).read_bytes(), type=Settings)
            self.graph = (folder / NETWORK).read_bytes()
        except (OSError, msgspec.DecodeError) as error:
            raise unusable(error) from error
        if self.settings.segmenter != segmenter:
            raise unusable(f"it is one of {self.settings.segmenter}")
        try:
            session = cpu_session(self.graph)
        except Exception as error:  # onnxruntime's errors share no narrower base class
            raise unusable(f"{NETWORK} is damaged") from error
        self.posteriors: Posteriors = lambda batch: session.run(None, {"features": batch})[0]

    def decode(
        self, posteriors: Frames, duration: float, sensitivity: float, switch: float | None
    ) -> breathbench.Segmentation:
        """Without a `switch` probability, each frame takes its likeliest class."""
        if sensitivity:
            posteriors = posteriors.copy()
            posteriors[:, LABELS.index(breathbench.BREATH)] *= math.exp(sensitivity)
            posteriors /= posteriors.sum(axis=1, keepdims=True)
        if switch is None:
            path = posteriors.argmax(axis=1)
        else:
            path = viterbi(posteriors, self.settings.durations, switch)
        return breathbench.Segmentation(
            breathbench.segments_from_frames(path, LABELS, hop=HOP, duration=duration),
            {label: row for label, row in zip(LABELS, posteriors.T, strict=False) if label},
            HOP,
        )


def in_windows(
    network: Posteriors, chunks: Iterable[Frames], window: float | None, context: float = 1.0
) -> Frames:
    """The network's output for consecutive `chunks`, in windows for speed and to save memory.

    It hears `context` at each inner edge of a window, but does not label it. Both are in seconds.
    """
    if window is None:
        whole: Frames = network(np.concatenate(list(chunks))[None])[0]
        return whole
    parts = windows(chunks, round(window / HOP), round(context / HOP))
    outputs: list[Frames] = []
    while batch := list(islice(parts, _BATCH)):
        inputs, kept = zip(*batch, strict=True)
        outputs += [rows[keep] for rows, keep in zip(network(np.stack(inputs)), kept, strict=True)]
    return np.concatenate(outputs)
