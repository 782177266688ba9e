"""BreathGRU (Sayed, Holloway, Zwiggelaar and Rezwan, arXiv 2609.31165)."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import breathbench
from breathbench import Frames, parameter


class BreathGRU(breathbench.TwoStageSegmenter, breathbench.TrainableSegmenter):
    """The published BiGRU on MFCC and mel features, with a duration-aware Viterbi decoder."""

    name = "breathgru"
    cacheable = True
    shipped_model = Path(__file__).parent / "model"
    adaptable = True
    training_requires = ("onnx", "torch")
    settings_chosen_on = ("its authors' data", "held-out Coswara and LibriSpeech speakers")

    durations: bool = parameter(
        True, "Decode with the fitted durations; false gives each frame its likeliest class"
    )
    sensitivity: float = parameter(
        0.0,
        "Added to the log odds of a breath; 0 as published",
        minimum=-10,
        maximum=10,
        tune=(-4, 4),
    )
    switch: float = parameter(
        0.1,
        "The decoder's probability of a change of class",
        minimum=1e-30,
        maximum=1,
        tune=(1e-20, 1),
    )
    window: float | None = parameter(
        20.0,
        "Seconds that the network hears at once; none is the whole recording",
        minimum=3,
        analysis=True,
    )
    classes: int = parameter(
        2, "2 as published, or 3 to give silence a class", minimum=2, maximum=3, training=True
    )
    silence: Literal["pauses", "breath", "speech"] = parameter(
        "speech",
        "The class of other unlabelled time; pauses: breath, but speech at the two ends",
        training=True,
    )
    margin: float = parameter(
        0.07,
        "Seconds of unlabelled time on each side of a breath that count as breath",
        minimum=0,
        training=True,
    )
    breath_weight: float = parameter(
        6.0,
        "How much more a breath frame weighs in the loss, being rarer",
        minimum=0.01,
        training=True,
    )
    bidirectional: bool = parameter(True, "Let the GRU read backwards too", training=True)
    epochs: float = parameter(
        5.0, "Supervised passes over the labelled audio; 0 skips them", minimum=0, training=True
    )
    rounds: int = parameter(
        2, "Pseudo-label rounds, where there is unlabelled audio", minimum=0, training=True
    )
    entropy_weights: bool = parameter(
        True, "Weigh a pseudo-label by 1 - entropy / log(classes)", training=True
    )
    learning_rate: float = parameter(
        0.003, "AdamW's peak rate; pseudo-label rounds use a third", minimum=0, training=True
    )
    batch: int = parameter(16, "Two-second excerpts in a step", minimum=2, training=True)

    def load(self, device: str = "cpu") -> None:
        from breathbench_plugins.neural.model import Model

        self._model = Model(self.model_folder, self.name)
        if device != "cpu":
            from breathbench_plugins.breathgru.network import BiGRU
            from breathbench_plugins.neural.network import restore

            self._model.posteriors = restore(self._model, BiGRU, device).posteriors

    def analyse(self, blocks: Iterator[breathbench.Samples]) -> Frames:
        from breathbench_plugins.breathgru.features import stream_features
        from breathbench_plugins.neural.model import in_windows

        features = stream_features(blocks)
        return {"posteriors": in_windows(self._model.posteriors, features, self.window)}

    def decide(self, frames: Frames, duration: float) -> breathbench.Segmentation:
        switch = self.switch if self.durations else None
        return self._model.decode(frames["posteriors"], duration, self.sensitivity, switch)

    def fit(self, training: breathbench.Training, folder: Path) -> None:
        from breathbench_plugins.breathgru.training import fit

        fit(self, training, folder)


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [BreathGRU]
