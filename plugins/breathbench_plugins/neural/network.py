"""A torch network, saved as an ONNX graph whose weights keep their torch names.

One file then serves both inference and further training. torch's own exporters rename and reorder
a GRU's weights, and the one that handles any length is being retired with TorchScript.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import onnx
import torch
from onnx import helper, numpy_helper
from torch import fx, nn

import breathbench
from breathbench_plugins.neural.model import NETWORK, SETTINGS, Model, Settings
from breathbench_plugins.neural.spectrum import Frames


class Network(nn.Module):
    """`forward` turns (batch, frames, features) into logits, by steps that `_Graph` knows."""

    def posteriors(self, batch: Frames) -> Frames:
        self.eval()
        with torch.inference_mode():
            logits = self(torch.from_numpy(batch).to(next(self.parameters()).device))
            probabilities: Frames = logits.softmax(dim=-1).cpu().numpy()
        return probabilities


def restore(model: Model, build: Callable[..., Network], device: str) -> Network:
    network = build(**model.settings.architecture)
    saved = {tensor.name: tensor for tensor in onnx.load_from_string(model.graph).graph.initializer}
    network.load_state_dict(
        {name: torch.tensor(numpy_helper.to_array(saved[name])) for name in network.state_dict()}
    )
    return network.to(device)


def save_model(folder: Path, network: Network, settings: Settings) -> None:
    breathbench.atomic_write(folder / NETWORK, _export(network).SerializeToString())
    text = msgspec.json.format(msgspec.json.encode(settings))
    breathbench.atomic_write(folder / SETTINGS, text + b"\n")


def _export(network: Network) -> onnx.ModelProto:
    """A model from `features` to posteriors, each by batch, frame and column."""
    graph = _Graph()
    source, *steps, sink = fx.symbolic_trace(network).graph.nodes
    results = {source: "features"}
    for step in steps:
        arguments = fx.map_arg((*step.args, *step.kwargs.values()), results.__getitem__)
        if step.op == "call_module":
            results[step] = graph.layer(network.get_submodule(step.target), step.target, *arguments)
        else:  # a function, or a tensor's method by its name
            results[step] = graph.function(getattr(step.target, "__name__", step.target), arguments)
    inputs, outputs = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 3)]
        for name in ("features", graph.op("Softmax", results[sink.args[0]]))
    )
    state = network.state_dict()
    weights = [numpy_helper.from_array(state[name].cpu().numpy(), name) for name in state]
    return helper.make_model(
        helper.make_graph(graph.nodes, "network", inputs, outputs, weights),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )


class _Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []

    def op(self, kind: str, *inputs: str | list[int], **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.op("Constant", value_ints=x) for x in inputs]
        result = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def function(self, name: str, arguments: tuple[Any, ...]) -> str:
        """A step of `forward` between its layers. Axes count from the first."""
        match name, arguments:
            # Of a recurrent layer's two results, `layer` gives only the first.
            case ("getitem", (str(result), 0)) | ("contiguous", (str(result), _)):
                return result
            case "getitem", (x, (*whole_axes, slice(start=start, stop=stop, step=None))):
                end = [stop] if isinstance(stop, int) else stop
                return self.op("Slice", x, [start or 0], end, [len(whole_axes)])
            case "size", (x, axis):
                return self.op("Shape", x, start=axis, end=axis + 1)
            case "permute", (x, *order):
                return self.op("Transpose", x, perm=order)
            case "flatten", (x, axis):
                return self.op("Reshape", x, [0] * axis + [-1])
            case "unflatten", (x, last_axis, sizes):
                return self.op("Reshape", x, [0] * last_axis + list(sizes))
            case "cat", (parts, axis):
                return self.op("Concat", *parts, axis=axis)
            case "sub", (x, y):
                return self.op("Sub", x, y)
            case "log_softmax", (x, axis):
                return self.op("LogSoftmax", x, axis=axis)
            case "logsumexp", (x, axis, True):
                return self.op("ReduceLogSumExp", x, axes=[axis])
        raise NotImplementedError(name, arguments)

    def layer(self, layer: nn.Module, name: str, x: str) -> str:
        """What `layer(x)` gives in evaluation. A recurrent layer's input has time first."""
        weight, bias = f"{name}.weight", f"{name}.bias"
        match layer:
            case nn.Dropout():
                return x
            case nn.ReLU():
                return self.op("Relu", x)
            case nn.LayerNorm():
                return self.op("LayerNormalization", x, weight, bias, epsilon=layer.eps)
            case nn.BatchNorm1d() | nn.BatchNorm2d():
                moments = f"{name}.running_mean", f"{name}.running_var"
                return self.op("BatchNormalization", x, weight, bias, *moments, epsilon=layer.eps)
            case nn.Linear():
                return self.op("Add", self.op("MatMul", x, self.op("Transpose", weight)), bias)
            case nn.Conv1d() | nn.Conv2d():
                pads = [*layer.padding, *layer.padding]
                return self.op("Conv", x, weight, bias, pads=pads, strides=layer.stride)
            case nn.GRU() | nn.LSTM():
                for depth in range(layer.num_layers):
                    x = self._recurrent(layer, name, depth, x)
                return x
        raise NotImplementedError(type(layer))

    def _recurrent(self, layer: nn.RNNBase, name: str, depth: int, x: str) -> str:
        size, gru = layer.hidden_size, layer.mode == "GRU"
        order = (1, 0, 2) if gru else (0, 3, 1, 2)  # ONNX orders the gates differently
        gates = [gate * size + unit for gate in order for unit in range(size)]
        ways = ("", "_reverse") if layer.bidirectional else ("",)

        def stacked(part: str) -> str:
            each = [self.op("Unsqueeze", f"{name}.{part}_l{depth}{way}", [0]) for way in ways]
            return self.op("Gather", self.op("Concat", *each, axis=0), gates, axis=1)

        states = self.op(
            layer.mode,
            x,
            stacked("weight_ih"),
            stacked("weight_hh"),
            self.op("Concat", stacked("bias_ih"), stacked("bias_hh"), axis=1),
            hidden_size=size,
            direction="bidirectional" if layer.bidirectional else "forward",
            linear_before_reset=1 if gru else None,
        )
        return self.op("Reshape", self.op("Transpose", states, perm=(0, 2, 1, 3)), [0, 0, -1])
