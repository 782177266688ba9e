"""Convolutions at 10 ms for sharp boundaries, around recurrent layers at 40 ms for context."""

from abc import abstractmethod

import torch
from torch import nn

from breathbench_plugins.neural.graph import Graph
from breathbench_plugins.neural.layers import Network

_MOMENTUM = 0.02  # of the batch norms: low, since one batch is little like the next
_STRIDE = 4
_CONTEXT = 32  # channels that the recurrent layers hand to each frame


def build(bands: int | None = None, kept_coughs: bool = False) -> Network:
    """The network that a model's settings describe."""
    if bands is None:
        return ConvGRU()
    return KeptCoughs(ConvLSTM(bands), ConvLSTM(bands)) if kept_coughs else ConvLSTM(bands)


def _block(inputs: int, outputs: int, width: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv1d(inputs, outputs, width, stride, padding=width // 2)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs, momentum=_MOMENTUM), nn.ReLU())


def _block_2d(inputs: int, outputs: int, height: int, stride: int) -> nn.Sequential:
    """Halves the bands."""
    convolution = nn.Conv2d(inputs, outputs, (3, height), (stride, 2), (1, height // 2))
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=_MOMENTUM), nn.ReLU())


class _TwoRates(Network):
    """`front` keeps every frame, and `coarse` gives the `encoder` every fourth, with time first."""

    def __init__(self, front: nn.Module, channels: int, encoder: nn.RNNBase, classes: int) -> None:
        super().__init__()
        self.front, self.encoder = front, encoder
        self.up = nn.Linear(2 * encoder.hidden_size, _STRIDE * _CONTEXT)
        self.head = nn.Sequential(
            _block(channels + _CONTEXT, 32, 3), nn.Conv1d(32, classes, 5, padding=2)
        )

    @abstractmethod
    def coarse(self, features: torch.Tensor, local: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def trace_coarse(self, graph: Graph, features: str, local: str) -> str: ...

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        batch, frames, _ = features.shape
        local = self.front(features.transpose(1, 2))
        states = self.encoder(self.coarse(features, local))[0]
        context = self.up(states).transpose(0, 1).reshape(batch, -1, _CONTEXT)[:, :frames]
        logits: torch.Tensor = self.head(torch.cat([local, context.transpose(1, 2)], dim=1))
        return logits.transpose(1, 2)

    def trace(self, graph: Graph, features: str) -> str:
        local = graph.layer(self.front, graph.permute(features, 0, 2, 1))
        states = graph.layer(self.encoder, self.trace_coarse(graph, features, local))
        context = graph.permute(graph.layer(self.up, states), 1, 0, 2)
        context = graph.op("Reshape", context, [0, -1, _CONTEXT])
        context = graph.op("Slice", context, [0], graph.op("Shape", features, start=1, end=2), [1])
        joined = graph.op("Concat", local, graph.permute(context, 0, 2, 1), axis=1)
        return graph.permute(graph.layer(self.head, joined), 0, 2, 1)


class ConvLSTM(_TwoRates):
    """Two-dimensional convolutions find a harmonic or an onset in whichever band it lies.

    An LSTM takes the GRU's place because torch trains it several times as fast on a CPU.
    """

    def __init__(self, bands: int) -> None:
        encoder = nn.LSTM(96, 64, 2, dropout=0.1, bidirectional=True)
        super().__init__(_block(2 * bands, 32, 3), 32, encoder, 4)
        self.patterns = nn.Sequential(
            _block_2d(2, 16, 5, 2), _block_2d(16, 32, 3, 2), _block_2d(32, 32, 3, 1)
        )
        self.down = nn.Sequential(nn.Linear(32 * bands // 8, 96), nn.LayerNorm(96), nn.ReLU())

    def coarse(self, features: torch.Tensor, local: torch.Tensor) -> torch.Tensor:
        image = torch.unflatten(features, 2, (2, -1)).transpose(1, 2)
        found = self.patterns(image.contiguous(memory_format=torch.channels_last))
        rows: torch.Tensor = self.down(found.permute(2, 0, 3, 1).flatten(2))
        return rows

    def trace_coarse(self, graph: Graph, features: str, local: str) -> str:
        image = graph.permute(graph.op("Reshape", features, [0, 0, 2, -1]), 0, 2, 1, 3)
        found = graph.permute(graph.layer(self.patterns, image), 2, 0, 3, 1)
        return graph.layer(self.down, graph.op("Reshape", found, [0, 0, -1]))


class KeptCoughs(Network):
    """The probability of a cough comes from `original`, and `adapted` shares out the rest.

    A network that goes on learning without any cough to hear soon forgets them.
    """

    def __init__(self, adapted: Network, original: Network) -> None:
        super().__init__()
        self.adapted: Network = adapted
        self.original: Network = original

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        others, cough = self.original(features).split(3, dim=2)
        shares = self.adapted(features)[..., :3].log_softmax(dim=2)
        return torch.cat([shares, cough - others.logsumexp(dim=2, keepdim=True)], dim=2)

    def trace(self, graph: Graph, features: str) -> str:
        new, old = (network.trace(graph, features) for network in (self.adapted, self.original))
        shares = graph.op("LogSoftmax", graph.op("Gather", new, [0, 1, 2], axis=2))
        others = graph.op("ReduceLogSumExp", graph.op("Gather", old, [0, 1, 2], axis=2), axes=[2])
        odds = graph.op("Sub", graph.op("Gather", old, [3], axis=2), others)
        return graph.op("Concat", shares, odds, axis=2)


class ConvGRU(_TwoRates):
    """The three-class network of version 0.1, which users' saved models have."""

    def __init__(self) -> None:
        encoder = nn.GRU(96, 64, 2, dropout=0.1, bidirectional=True)
        super().__init__(nn.Sequential(_block(96, 64, 3), _block(64, 64, 3)), 64, encoder, 3)
        self.down = _block(64, 96, 2 * _STRIDE - 1, _STRIDE)

    def coarse(self, features: torch.Tensor, local: torch.Tensor) -> torch.Tensor:
        rows: torch.Tensor = self.down(local).permute(2, 0, 1)
        return rows

    def trace_coarse(self, graph: Graph, features: str, local: str) -> str:
        return graph.permute(graph.layer(self.down, local), 2, 0, 1)
