"""A model folder: `network.onnx` holds the weights and `settings.json` the rest."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

import breathbench
from breathbench_plugins.neural.decoder import Duration, viterbi
from breathbench_plugins.neural.spectrum import HOP, Frames

if TYPE_CHECKING:
    from collections.abc import Callable

    from breathbench_plugins.neural.layers import Network

NETWORK = "network.onnx"
SETTINGS = "settings.json"
# The networks' outputs, in order. A network with fewer has the first of them.
LABELS = (breathbench.SPEECH, breathbench.BREATH, None, breathbench.COUGH)


@dataclass(frozen=True)
class Settings:
    segmenter: str
    # The network's constructor arguments.
    architecture: dict[str, bool | int]
    # One for each class.
    durations: list[Duration]


class Model:
    """Runs on onnxruntime, so that the CPU needs no torch."""

    def __init__(self, folder: Path, segmenter: str) -> None:
        self.folder = folder
        try:
            self.settings = msgspec.json.decode((folder / SETTINGS).read_bytes(), type=Settings)
            self._network = (folder / NETWORK).read_bytes()
        except (OSError, msgspec.DecodeError) as error:
            raise self._unusable(segmenter, error) from error
        if self.settings.segmenter != segmenter:
            raise self._unusable(segmenter, f"it is one of {self.settings.segmenter}")
        self.posteriors = self._on_cpu()

    def restore(self, kind: Callable[..., Network]) -> Network:
        """The torch network with these weights."""
        from breathbench_plugins.neural.graph import read_weights

        network = kind(**self.settings.architecture)
        weights = read_weights(self._network)
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
        return network

    def move(self, kind: Callable[..., Network], device: str) -> None:
        """Run in torch on `device` from now on."""
        self.posteriors = self.restore(kind).to(device).posteriors

    @staticmethod
    def favouring_breath(posteriors: Frames, log_odds: float) -> Frames:
        if log_odds:
            posteriors = posteriors.copy()
            posteriors[:, LABELS.index(breathbench.BREATH)] *= math.exp(log_odds)
            posteriors /= posteriors.sum(axis=1, keepdims=True)
        return posteriors

    def decode(
        self, posteriors: Frames, duration: float, switch: float | None
    ) -> breathbench.Segmentation:
        """Without a `switch` probability, each frame takes its likeliest class."""
        if switch is None:
            path = posteriors.argmax(axis=1)
        else:
            path = viterbi(posteriors, self.settings.durations, switch)
        return breathbench.Segmentation(
            breathbench.segments_from_frames(path, LABELS, hop=HOP, duration=duration),
            {label: row for label, row in zip(LABELS, posteriors.T, strict=False) if label},
            HOP,
        )

    def _on_cpu(self) -> Callable[[Frames], Frames]:
        from breathbench_plugins.common.runtime import cpu_session

        try:
            session = cpu_session(self._network)
        except Exception as error:  # onnxruntime's errors share no narrower base class
            raise self._unusable(self.settings.segmenter, f"{NETWORK} is damaged") from error
        return lambda batch: session.run(None, {"features": batch})[0]

    def _unusable(self, segmenter: str, reason: object) -> breathbench.InputError:
        return breathbench.InputError(
            f"{self.folder} is not a {segmenter} model ({reason}). "
            f"Give a folder that `breathbench train -s {segmenter}` wrote."
        )


def save_model(folder: Path, network: Network, settings: Settings) -> None:
    from breathbench_plugins.neural.graph import export

    breathbench.atomic_write(folder / NETWORK, export(network))
    text = msgspec.json.format(msgspec.json.encode(settings))
    breathbench.atomic_write(folder / SETTINGS, text + b"\n")
