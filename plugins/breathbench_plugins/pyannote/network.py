"""segmentation-3.0 on the CPU, with its first layer shared among overlapping windows.

The network standardises a window, applies 80 sinc filters, rectifies and pools. Standardising is
`gain * x + shift` and the filters are linear, so they run once on the raw audio and not once for
each of the ten windows that hold a sample. onnxruntime does the rest.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from breathbench import Samples
from breathbench_plugins.common.runtime import cpu_session

# In samples: the pipeline's windows, and the frames that the network gives for each.
WINDOW, STEP = 160_000, 16_000
FRAME, HOP = 991, 270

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


class Network:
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
