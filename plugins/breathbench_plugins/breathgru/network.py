"""The published network: 276,578 parameters."""

import torch
from torch import nn

from breathbench_plugins.breathgru.features import FEATURES
from breathbench_plugins.neural.network import Network

_UNITS = 96


class BiGRU(Network):
    def __init__(self, classes: int = 2, bidirectional: bool = True) -> None:
        super().__init__()
        self.encoder = nn.GRU(FEATURES, _UNITS, 2, dropout=0.2, bidirectional=bidirectional)
        width = _UNITS * (1 + bidirectional)
        self.head = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, _UNITS),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Linear(_UNITS, classes),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.encoder(features.permute(1, 0, 2))[0])
        return logits.permute(1, 0, 2)
