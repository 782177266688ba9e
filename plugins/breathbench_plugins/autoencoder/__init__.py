"""A convolutional autoencoder that learns without labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import breathbench
from breathbench import BREATH, SPEECH, Frames, Segment, TrainableSegmenter, Training, parameter


class Autoencoder(breathbench.TwoStageSegmenter, TrainableSegmenter):
    """Clusters an autoencoder's latent frames, and names each cluster by how it sounds."""

    name = "autoencoder"
    cacheable = True
    needs_labels = False
    adaptable = True
    training_requires = ("torch",)
    settings_chosen_on = ("demo", "Coswara and LibriSpeech training speakers")
    shipped_model = Path(__file__).parent / "shipped"

    max_level: float | None = parameter(
        None,
        "Loudest breath cluster, in dB relative to speech; none is the model's own",
        tune=(-25, 0),
    )
    min_rise: float = parameter(
        2.0,
        "Quietest cluster that is not background, in dB over the noise floor",
        minimum=0,
        tune=(0, 10),
    )
    max_voicing: float = parameter(
        0.7,
        "Largest share of a breath cluster's power under 500 Hz",
        minimum=0,
        maximum=1,
        tune=(0.2, 1),
    )
    min_breath: float = parameter(0.2, "Shortest breath, in seconds", minimum=0, tune=(0.05, 0.4))
    min_speech: float = parameter(0.03, "Shortest speech, in seconds", minimum=0, tune=(0, 0.2))
    min_pause: float = parameter(
        0.25, "Shorter gaps belong to the speech, in seconds", minimum=0, tune=(0, 0.8)
    )

    latent: int = parameter(8, "Numbers in a latent frame", minimum=1, training=True)
    clusters: int = parameter(96, "Clusters of latent frames", minimum=3, training=True)
    steps: int = parameter(400, "Batches of 16 excerpts to learn from", minimum=1, training=True)

    def load(self, device: str = "cpu") -> None:
        from breathbench_plugins.autoencoder.codebook import Codebook

        self._codebook = Codebook.read(self.model_folder)

    def analyse(self, blocks: Iterator[breathbench.Samples]) -> Frames:
        from breathbench_plugins.common.bands import Bands

        bands = Bands(blocks)
        if not bands.audible.any():
            return {}
        return {"traits": self._codebook.traits_of(bands), "hop": bands.hop}

    def decide(self, frames: Frames, duration: float) -> Iterable[Segment]:
        from breathbench_plugins.common.runs import bridged, without_short

        if not frames:
            return []
        (level, rise, voicing), hop = frames["traits"], frames["hop"]
        sound = rise >= self.min_rise
        loudest = self._codebook.max_level if self.max_level is None else self.max_level
        breath = sound & (level <= loudest) & (voicing <= self.max_voicing)
        speech = without_short(sound & ~breath, self.min_speech / hop)
        speech = bridged(speech, self.min_pause / hop)
        breath = without_short(sound & ~speech, self.min_breath / hop)
        return breathbench.segments_from_frames(
            speech + 2 * breath, [None, SPEECH, BREATH], hop=hop, duration=duration
        )

    def fit(self, training: Training, folder: Path) -> None:
        from breathbench_plugins.autoencoder.learning import learn

        codebook = learn(training, latent=self.latent, clusters=self.clusters, steps=self.steps)
        level = codebook.max_level if self.max_level is None else self.max_level
        replace(codebook, max_level=level).write(folder)


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Autoencoder]
