"""Convolutions at 10 ms for sharp boundaries, around recurrent layers at 40 ms for context."""

from abc import abstractmethod

import torch
from torch import nn

from breathbench_plugins.neural.network import Network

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

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        local = self.front(features.permute(0, 2, 1))
        states = self.encoder(self.coarse(features, local))[0]
        context = self.up(states).permute(1, 0, 2).flatten(1).unflatten(1, (-1, _CONTEXT))
        context = context[:, : features.size(1)].permute(0, 2, 1)
        logits: torch.Tensor = self.head(torch.cat([local, context], dim=1))
        return logits.permute(0, 2, 1)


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
        image = torch.unflatten(features, 2, (2, -1)).permute(0, 2, 1, 3)
        found = self.patterns(image.contiguous(memory_format=torch.channels_last))
        rows: torch.Tensor = self.down(found.permute(2, 0, 3, 1).flatten(2))
        return rows


class KeptCoughs(Network):
    """The probability of a cough comes from `original`, and `adapted` shares out the rest.

    A network that goes on learning without any cough to hear soon forgets them.
    """

    def __init__(self, adapted: Network, original: Network) -> None:
        super().__init__()
        self.adapted: Network = adapted
        self.original: Network = original

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        old = self.original(features)
        shares = self.adapted(features)[:, :, :3].log_softmax(dim=2)
        odds = old[:, :, 3:4] - old[:, :, :3].logsumexp(dim=2, keepdim=True)
        return torch.cat([shares, odds], dim=2)


class ConvGRU(_TwoRates):
    """The three-class network of version 0.1, which users' saved models have."""

    def __init__(self) -> None:
        encoder = nn.GRU(96, 64, 2, dropout=0.1, bidirectional=True)
        super().__init__(nn.Sequential(_block(96, 64, 3), _block(64, 64, 3)), 64, encoder, 3)
        self.down = _block(64, 96, 2 * _STRIDE - 1, _STRIDE)

    def coarse(self, features: torch.Tensor, local: torch.Tensor) -> torch.Tensor:
        rows: torch.Tensor = self.down(local).permute(2, 0, 1)
        return rows
