"""BreathGRU's successor, which also tells a breath from a silent pause or other noise."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import breathbench
from breathbench import parameter


class BreathGRUPlus(breathbench.TrainableSegmenter):
    """A convolutional BiGRU that separates speech, breath and background at any level."""

    name = "breathgru-plus"
    shipped_model = Path(__file__).parent / "model"
    adaptable = True
    preference = 1

    sensitivity: float = parameter(
        0.0,
        "Added to the log odds of a breath; raise it to find fainter ones",
        minimum=-10,
        maximum=10,
    )
    switch: float = parameter(
        0.1, "The decoder's probability of a change of class", minimum=1e-30, maximum=1
    )
    epochs: float = parameter(
        10.0, "Passes over the labelled audio, in at least 100 steps", minimum=0, training=True
    )
    rounds: int = parameter(
        1, "Self-training rounds, where there is unlabelled audio", minimum=0, training=True
    )
    augment: float = parameter(
        0.85,
        "Share of excerpts that get pasted breaths, noise, a room or a poor channel",
        minimum=0,
        maximum=1,
        training=True,
    )
    learning_rate: float = parameter(
        0.004, "AdamW's peak rate; a third of it from trained weights", minimum=0, training=True
    )
    batch: float = parameter(64.0, "Seconds of audio in a step", minimum=1, training=True)

    def load(self, device: str = "cpu") -> None:
        from breathbench_plugins.neural.model import Model

        self._model = Model(self.model_folder, self.name)
        if device != "cpu":
            from breathbench_plugins.breathgru_plus.network import ConvGRU

            self._model.move(ConvGRU, device)

    def segment(self, samples: breathbench.Samples) -> breathbench.Segmentation:
        return self.segment_blocks(iter([samples]))

    def segment_blocks(self, blocks: Iterator[breathbench.Samples]) -> breathbench.Segmentation:
        from breathbench_plugins.breathgru_plus.inference import listen

        posteriors, duration = listen(self._model.posteriors, blocks, self.sensitivity)
        return self._model.decode(posteriors, duration, self.switch)

    def fit(self, training: breathbench.Training, folder: Path) -> None:
        from breathbench_plugins.breathgru_plus.training import fit

        fit(self, training, folder)


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [BreathGRUPlus]
