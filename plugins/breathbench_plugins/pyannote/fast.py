"""The stock pipeline's regions for less work. pyannote itself joins and thresholds the windows."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pyannote.audio import Inference
from pyannote.audio.utils.signal import Binarize
from pyannote.core import Annotation, Segment, SlidingWindow, SlidingWindowFeature

from breathbench_plugins.common.stream import RATE, Stream, pieces
from breathbench_plugins.pyannote.network import FRAME, HOP, STEP, WINDOW, Network

# Windows in memory at once. Their first layer takes half a megabyte each.
PIECE = 60


class FastPipeline:
    def __init__(self, file: Path, settings: Mapping[str, float]) -> None:
        self._network = Network(file)
        self._binarize = Binarize(**settings)

    def __call__(self, stream: Stream) -> Annotation:
        votes = []
        for piece in pieces(stream, WINDOW + (PIECE - 1) * STEP, PIECE * STEP):
            padding = max(WINDOW - len(piece), -len(piece) % STEP)
            speakers = self._network.scores(np.pad(piece, (0, padding))).argmax(axis=-1)
            votes.append(speakers > 0)
        if not votes:
            return Annotation()
        scores = Inference.aggregate(
            SlidingWindowFeature(np.concatenate(votes)[..., None], _sliding(WINDOW, STEP)),
            _sliding(FRAME, HOP),
            hamming=True,
            missing=0.0,
        )
        if padding:
            scores.data = scores.crop(Segment(0.0, stream.duration), mode="loose")
        return self._binarize(scores)


def _sliding(size: int, step: int) -> SlidingWindow:
    return SlidingWindow(duration=size / RATE, step=step / RATE)
