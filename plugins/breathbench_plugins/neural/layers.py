"""What training and export need of a network."""

from abc import ABC, abstractmethod

import torch
from torch import nn

from breathbench_plugins.neural.graph import Graph
from breathbench_plugins.neural.spectrum import Frames


class Network(nn.Module, ABC):
    """`forward` turns (batch, frames, features) into logits of shape (batch, frames, classes)."""

    @abstractmethod
    def trace(self, graph: Graph, features: str) -> str:
        """Add `forward` to an ONNX graph, and name the logits."""

    def posteriors(self, batch: Frames) -> Frames:
        self.eval()
        with torch.inference_mode():
            logits = self(torch.from_numpy(batch).to(next(self.parameters()).device))
            probabilities: Frames = logits.softmax(dim=-1).cpu().numpy()
        return probabilities
