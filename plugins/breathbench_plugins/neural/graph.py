"""Torch layers as an ONNX graph whose weights keep their torch names.

One file then serves both inference and further training. torch's own exporters rename and reorder
a GRU's weights, and the one that handles any length is being retired with TorchScript.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

if TYPE_CHECKING:
    from breathbench_plugins.neural.layers import Network


class Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, network: nn.Module) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._names = {layer: name for name, layer in network.named_modules()}

    def op(self, kind: str, *inputs: str | list[int], **attributes: Any) -> str:
        names = [
            self.op("Constant", value_ints=value) if isinstance(value, list) else value
            for value in inputs
        ]
        result = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def permute(self, x: str, *order: int) -> str:
        return self.op("Transpose", x, perm=order)

    def layer(self, layer: nn.Module, x: str) -> str:
        """What `layer(x)` gives in evaluation. A recurrent layer's input has time first."""
        weight, bias = (f"{self._names[layer]}.{part}" for part in ("weight", "bias"))
        match layer:
            case nn.Sequential():
                for part in layer:
                    x = self.layer(part, x)
                return x
            case nn.Dropout():
                return x
            case nn.ReLU():
                return self.op("Relu", x)
            case nn.LayerNorm():
                return self.op("LayerNormalization", x, weight, bias, epsilon=layer.eps)
            case nn.BatchNorm1d() | nn.BatchNorm2d():
                moments = (f"{self._names[layer]}.running_{part}" for part in ("mean", "var"))
                return self.op("BatchNormalization", x, weight, bias, *moments, epsilon=layer.eps)
            case nn.Linear():
                return self.op("Add", self.op("MatMul", x, self.op("Transpose", weight)), bias)
            case nn.Conv1d() | nn.Conv2d():
                pads = [*layer.padding, *layer.padding]
                return self.op("Conv", x, weight, bias, pads=pads, strides=layer.stride)
            case nn.GRU() | nn.LSTM():
                for depth in range(layer.num_layers):
                    x = self._recurrent(layer, depth, x)
                return x
        raise NotImplementedError(type(layer))

    def _recurrent(self, layer: nn.RNNBase, depth: int, x: str) -> str:
        size, gru = layer.hidden_size, layer.mode == "GRU"
        order = (1, 0, 2) if gru else (0, 3, 1, 2)  # ONNX orders the gates differently
        gates = [gate * size + unit for gate in order for unit in range(size)]
        directions = ("", "_reverse")[: 1 + layer.bidirectional]

        def stacked(part: str) -> str:
            names = [f"{self._names[layer]}.{part}_l{depth}{way}" for way in directions]
            both = self.op("Concat", *(self.op("Unsqueeze", name, [0]) for name in names), axis=0)
            return self.op("Gather", both, gates, axis=1)

        states = self.op(
            layer.mode,
            x,
            stacked("weight_ih"),
            stacked("weight_hh"),
            self.op("Concat", stacked("bias_ih"), stacked("bias_hh"), axis=1),
            hidden_size=size,
            direction="bidirectional" if layer.bidirectional else "forward",
            **({"linear_before_reset": 1} if gru else {}),
        )
        return self.op("Reshape", self.permute(states, 0, 2, 1, 3), [0, 0, -1])


def export(network: Network) -> bytes:
    """A model from `features` to posteriors."""
    graph = Graph(network)
    output = graph.op("Softmax", network.trace(graph, "features"))
    ends = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 3)]
        for name in ("features", output)
    )
    weights = [
        numpy_helper.from_array(values.cpu().numpy(), name)
        for name, values in network.state_dict().items()
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "network", next(ends), next(ends), weights),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    content: bytes = model.SerializeToString()
    return content


def read_weights(content: bytes) -> dict[str, torch.Tensor]:
    return {
        tensor.name: torch.from_numpy(np.array(numpy_helper.to_array(tensor)))
        for tensor in onnx.load_model_from_string(content).graph.initializer
    }
