"""pyannote's own inference in torch: for other checkpoints, and for devices other than the CPU."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from pyannote.audio import Inference, Model
from pyannote.audio.core.task import Problem, Resolution, Specifications
from pyannote.audio.models.segmentation import PyanNet
from pyannote.core import SlidingWindowFeature

from breathbench import InputError, Samples
from breathbench_plugins.common.stream import RATE
from breathbench_plugins.pyannote.fast import SINC_FILTERS, SINC_STRIDE, WINDOW, weights_of


class StockPipeline:
    """The scores of `VoiceActivityDetection`: in each frame, that of the likeliest speaker."""

    def __init__(self, model: Model, device: str) -> None:
        self._inference = Inference(
            model,
            device=torch.device(device),
            pre_aggregation_hook=lambda scores: scores.max(axis=-1, keepdims=True),
        )

    def __call__(self, blocks: Iterable[Samples]) -> SlidingWindowFeature | None:
        samples = np.concatenate([np.empty(0), *blocks], dtype=np.float32)
        if not samples.size:
            return None
        return self._inference({"waveform": torch.from_numpy(samples)[None], "sample_rate": RATE})


def model_from_checkpoint(file: Path) -> Model:
    try:
        return Model.from_pretrained(file)
    except Exception as error:  # unpickling can raise anything
        raise InputError(
            f"pyannote: {file} is not a pyannote.audio checkpoint ({error!r}). "
            "Give model= the pytorch_model.bin of a segmentation model."
        ) from error


def model_from_export(file: Path) -> Model:
    """segmentation-3.0 as the torch PyanNet that it was exported from."""
    with torch.random.fork_rng(devices=[]):  # the caller's random numbers are not ours to use up
        model = PyanNet(lstm={"num_layers": 4})
        model.specifications = Specifications(
            problem=Problem.MONO_LABEL_CLASSIFICATION,
            resolution=Resolution.FRAME,
            duration=WINDOW / RATE,
            classes=["speaker#1", "speaker#2", "speaker#3"],
            powerset_max_classes=2,
            permutation_invariant=True,
        )
        model.build()
        # The export holds the sinc filters themselves, not their cut-off frequencies.
        model.sincnet.conv1d[0] = torch.nn.Conv1d(1, 80, 251, SINC_STRIDE, bias=False)

    export = onnx.load(file)
    weights = weights_of(export)
    state = {name: weights[name] for name in model.state_dict() if name in weights}
    state["sincnet.conv1d.0.weight"] = weights[SINC_FILTERS]
    products = (node for node in export.graph.node if node.op_type == "MatMul")
    for name, node in zip(("linear.0", "linear.1", "classifier"), products, strict=True):
        state[f"{name}.weight"] = weights[node.input[1]].T
    for layer, node in enumerate(node for node in export.graph.node if node.op_type == "LSTM"):
        inputs, recurrent, biases = (weights[name] for name in node.input[1:4])
        parts = (inputs, recurrent, *np.split(biases, 2, axis=1))
        for name, both in zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh"), parts, strict=True):
            for direction, gates in zip(("", "_reverse"), both, strict=True):
                i, o, f, c = np.split(gates, 4)  # ONNX and torch order the gates differently
                state[f"lstm.{name}_l{layer}{direction}"] = np.concatenate([i, f, c, o])
    model.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    return model
