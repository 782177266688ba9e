"""Convolutions at 10 ms for sharp boundaries, around a BiGRU at 40 ms for context and speed."""

import torch
from torch import nn

from breathbench_plugins.breathgru_plus.features import FEATURES
from breathbench_plugins.neural.graph import Graph
from breathbench_plugins.neural.layers import Network
from breathbench_plugins.neural.model import LABELS

_STRIDE = 4
_CONTEXT = 32  # channels that the GRU hands to each frame


def _block(inputs: int, outputs: int, width: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv1d(inputs, outputs, width, stride, padding=width // 2)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.ReLU())


class ConvGRU(Network):
    def __init__(self) -> None:
        super().__init__()
        self.front = nn.Sequential(_block(FEATURES, 64, 3), _block(64, 64, 3))
        self.down = _block(64, 96, 2 * _STRIDE - 1, _STRIDE)
        self.encoder = nn.GRU(96, 64, 2, dropout=0.1, bidirectional=True)
        self.up = nn.Linear(128, _STRIDE * _CONTEXT)
        self.head = nn.Sequential(
            _block(64 + _CONTEXT, 32, 3), nn.Conv1d(32, len(LABELS), 5, padding=2)
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        batch, frames, _ = features.shape
        local = self.front(features.transpose(1, 2))
        states = self.encoder(self.down(local).permute(2, 0, 1))[0]
        context = self.up(states).transpose(0, 1).reshape(batch, -1, _CONTEXT)[:, :frames]
        logits: torch.Tensor = self.head(torch.cat([local, context.transpose(1, 2)], dim=1))
        return logits.transpose(1, 2)

    def trace(self, graph: Graph, features: str) -> str:
        def permute(x: str, *order: int) -> str:
            return graph.op("Transpose", x, perm=order)

        local = graph.layer(self.front, permute(features, 0, 2, 1))
        states = graph.layer(self.encoder, permute(graph.layer(self.down, local), 2, 0, 1))
        context = permute(graph.layer(self.up, states), 1, 0, 2)
        context = graph.op("Reshape", context, [0, -1, _CONTEXT])
        context = graph.op("Slice", context, [0], graph.op("Shape", features, start=1, end=2), [1])
        joined = graph.op("Concat", local, permute(context, 0, 2, 1), axis=1)
        return permute(graph.layer(self.head, joined), 0, 2, 1)
