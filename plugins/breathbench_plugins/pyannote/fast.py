"""The stock pipeline's scores from segmentation-3.0 on the CPU, computed faster.

The network standardises a window, applies 80 sinc filters, rectifies and pools. Standardising is
`gain * x + shift` and the filters are linear, so they run once on the raw audio and not once for
each of the ten windows that hold a sample. onnxruntime runs the other layers, and pyannote itself
joins the windows.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pyannote.audio import Inference
from pyannote.core import Segment, SlidingWindow, SlidingWindowFeature

from breathbench import Samples
from breathbench_plugins.common.runtime import cpu_session
from breathbench_plugins.common.stream import RATE, pieces

# In samples: the pipeline's windows, and the frames that the network gives for each.
WINDOW, STEP = 160_000, 16_000
FRAME, HOP = 991, 270
# Windows in memory at once. Their first layer takes half a megabyte each.
PIECE = 60

SINC_FILTERS = "/sincnet/conv1d.0/Concat_2_output_0"
SINC_STRIDE = 10
_POOLED = "/sincnet/pool1d.0/MaxPool_output_0"
_TAPS = 251
_POOL = 3
_POOLED_LENGTH = ((WINDOW - _TAPS) // SINC_STRIDE + 1) // _POOL
_BATCH = 6
_EPSILON = 1e-5


def weights_of(export: onnx.ModelProto) -> dict[str, NDArray[Any]]:
    return {item.name: onnx.numpy_helper.to_array(item) for item in export.graph.initializer}


class FastPipeline:
    def __init__(self, file: Path) -> None:
        export = onnx.load(file)
        weights = weights_of(export)
        self._filters = weights[SINC_FILTERS][:, 0]
        self._scale = float(weights["sincnet.wav_norm1d.weight"][0])
        self._bias = float(weights["sincnet.wav_norm1d.bias"][0])

        graph = export.graph
        del graph.node[: 1 + [node.output[0] for node in graph.node].index(_POOLED)]
        del graph.input[:]
        graph.input.append(
            onnx.helper.make_tensor_value_info(_POOLED, onnx.TensorProto.FLOAT, None)
        )
        self._session = cpu_session(export.SerializeToString())

    def __call__(self, blocks: Iterable[Samples]) -> SlidingWindowFeature | None:
        votes = []
        for piece in pieces(blocks, WINDOW + (PIECE - 1) * STEP, PIECE * STEP):
            padding = max(WINDOW - len(piece), -len(piece) % STEP)
            votes.append(self.scores(np.pad(piece, (0, padding))).argmax(axis=-1) > 0)
        if not votes:
            return None
        windows = SlidingWindow(duration=WINDOW / RATE, step=STEP / RATE)
        frames = SlidingWindow(duration=FRAME / RATE, step=HOP / RATE)
        speech = SlidingWindowFeature(np.concatenate(votes)[..., None], windows)
        joined = Inference.aggregate(speech, frames, hamming=True, missing=0.0)
        if padding:
            length = (len(votes) - 1) * PIECE * STEP + len(piece)
            joined.data = joined.crop(Segment(0.0, length / RATE), mode="loose")
        return joined

    def scores(self, samples: Samples) -> Samples:
        """Log-probabilities by window, frame and set of speakers, the empty set first.

        The audio's length is WINDOW plus whole STEPs.
        """
        phases = [self._filter(samples[phase * SINC_STRIDE :]) for phase in range(_POOL)]
        starts = range(0, len(samples) - WINDOW + 1, STEP)
        batch = np.empty((_BATCH, len(self._filters), _POOLED_LENGTH), np.float32)
        scores = []
        for first in range(0, len(starts), _BATCH):
            some = starts[first : first + _BATCH]
            for start, pooled in zip(some, batch, strict=False):
                self._pool(samples, phases, start, pooled)
            scores += self._session.run(None, {_POOLED: batch[: len(some)]})
        return np.concatenate(scores)

    def _filter(self, samples: Samples) -> Samples:
        """By filter and time, every third output: pooling then reads whole rows, which is fast."""
        patches = sliding_window_view(samples, _TAPS)[:: SINC_STRIDE * _POOL]
        filtered = np.empty((len(self._filters), len(patches)), np.float32)
        for start in range(0, len(patches), 1024):  # small enough to stay in the processor's cache
            part = slice(start, start + 1024)
            filtered[:, part] = self._filters @ np.ascontiguousarray(patches[part]).T
        return filtered

    def _pool(self, samples: Samples, phases: list[Samples], start: int, out: Samples) -> None:
        """What the first layer gives for the standardised window at `start`."""
        window = samples[start : start + WINDOW]
        gain = self._scale / np.sqrt(window.var(dtype=np.float64) + _EPSILON)
        shift = np.float32(self._bias / gain - window.mean(dtype=np.float64))
        offsets = shift * self._filters.sum(axis=1, keepdims=True)
        out[:] = 0
        shifted = np.empty_like(out)
        for position in range(_POOL):
            column, phase = divmod(start // SINC_STRIDE + position, _POOL)
            np.add(phases[phase][:, column : column + _POOLED_LENGTH], offsets, out=shifted)
            np.maximum(out, np.abs(shifted, out=shifted), out=out)
        out *= np.float32(abs(gain))
