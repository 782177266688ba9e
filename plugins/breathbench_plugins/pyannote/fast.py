"""The stock pipeline's scores, computed faster. pyannote itself joins the windows."""

from pathlib import Path

import numpy as np
from pyannote.audio import Inference
from pyannote.core import Segment, SlidingWindow, SlidingWindowFeature

from breathbench_plugins.common.stream import RATE, Stream, pieces
from breathbench_plugins.pyannote.network import FRAME, HOP, STEP, WINDOW, Network

# Windows in memory at once. Their first layer takes half a megabyte each.
PIECE = 60


class FastPipeline:
    def __init__(self, file: Path) -> None:
        self._network = Network(file)

    def __call__(self, stream: Stream) -> SlidingWindowFeature | None:
        votes = []
        for piece in pieces(stream, WINDOW + (PIECE - 1) * STEP, PIECE * STEP):
            padding = max(WINDOW - len(piece), -len(piece) % STEP)
            speakers = self._network.scores(np.pad(piece, (0, padding))).argmax(axis=-1)
            votes.append(speakers > 0)
        if not votes:
            return None
        scores = Inference.aggregate(
            SlidingWindowFeature(np.concatenate(votes)[..., None], _sliding(WINDOW, STEP)),
            _sliding(FRAME, HOP),
            hamming=True,
            missing=0.0,
        )
        if padding:
            scores.data = scores.crop(Segment(0.0, stream.duration), mode="loose")
        return scores


def _sliding(size: int, step: int) -> SlidingWindow:
    return SlidingWindow(duration=size / RATE, step=step / RATE)
