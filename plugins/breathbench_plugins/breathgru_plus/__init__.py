"""BreathGRU's successor, which also tells a breath from a silent pause, a cough or noise."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import breathbench
from breathbench import Frames, parameter


class BreathGRUPlus(breathbench.TwoStageSegmenter, breathbench.TrainableSegmenter):
    """A small network for phone recordings that tells speech, breath, cough and background."""

    name = "breathgru-plus"
    cacheable = True
    shipped_model = Path(__file__).parent / "model"
    adaptable = True
    training_requires = ("onnx", "torch")
    preference = 1
    settings_chosen_on = (
        "held-out training speakers",
        "demo",
        "respiro-dev",
        "phone-dev",
        "coswara-dev",
        "meetings-dev",
    )

    sensitivity: float = parameter(
        0.0,
        "Added to the log odds of a breath; raise it to find fainter ones",
        minimum=-10,
        maximum=10,
        tune=(-4, 4),
    )
    switch: float = parameter(
        0.1,
        "The decoder's probability of a change of class",
        minimum=1e-30,
        maximum=1,
        tune=(1e-12, 1),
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
        0.004, "The peak rate; a third of it from trained weights", minimum=0, training=True
    )
    batch: float = parameter(64.0, "Seconds of audio in a step", minimum=1, training=True)
    rooms: Path | None = parameter(
        None, "A folder of impulse responses, to use beside synthetic ones", training=True
    )
    bfloat16: bool = parameter(
        False, "Compute in 16 bits: faster where the processor has them, else slow", training=True
    )

    def load(self, device: str = "cpu") -> None:
        from breathbench_plugins.neural.model import Model

        self._model = Model(self.model_folder, self.name)
        if device != "cpu":
            from breathbench_plugins.breathgru_plus.network import build
            from breathbench_plugins.neural.network import restore

            self._model.posteriors = restore(self._model, build, device).posteriors

    def analyse(self, blocks: Iterator[breathbench.Samples]) -> Frames:
        from breathbench_plugins.breathgru_plus.inference import listen

        return {"posteriors": listen(self._model.posteriors, self._model.settings, blocks)}

    def decide(self, frames: Frames, duration: float) -> breathbench.Segmentation:
        return self._model.decode(frames["posteriors"], duration, self.sensitivity, self.switch)

    def fit(self, training: breathbench.Training, folder: Path) -> None:
        from breathbench_plugins.breathgru_plus.training import fit

        fit(self, training, folder)


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [BreathGRUPlus]
