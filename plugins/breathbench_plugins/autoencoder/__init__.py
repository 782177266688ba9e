"""A convolutional autoencoder that learns without labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import breathbench
from breathbench import BREATH, SPEECH, Segment, TrainableSegmenter, Training, parameter
from breathbench_plugins.common import StreamingSegmenter


class Autoencoder(StreamingSegmenter, TrainableSegmenter):
    """Clusters an autoencoder's latent frames, and names each cluster by how it sounds."""

    name = "autoencoder"
    cacheable = True
    needs_labels = False
    adaptable = True
    training_requires = ("torch",)
    settings_chosen_on = ("demo", "Coswara and LibriSpeech training speakers")
    shipped_model = Path(__file__).parent / "shipped"

    max_level: float | None = parameter(
        None, "Loudest breath cluster, in dB relative to speech; none is the model's own"
    )
    min_rise: float = parameter(
        2.0, "Quietest cluster that is not background, in dB over the noise floor", minimum=0
    )
    max_voicing: float = parameter(
        0.7, "Largest share of a breath cluster's power under 500 Hz", minimum=0, maximum=1
    )
    min_breath: float = parameter(0.2, "Shortest breath, in seconds", minimum=0)
    min_speech: float = parameter(0.03, "Shortest speech, in seconds", minimum=0)
    min_pause: float = parameter(0.25, "Shorter gaps belong to the speech, in seconds", minimum=0)

    latent: int = parameter(8, "Numbers in a latent frame", minimum=1, training=True)
    clusters: int = parameter(96, "Clusters of latent frames", minimum=3, training=True)
    steps: int = parameter(400, "Batches of 16 excerpts to learn from", minimum=1, training=True)

    def load(self, device: str = "cpu") -> None:
        from breathbench_plugins.autoencoder.codebook import Codebook

        self._codebook = Codebook.read(self.model_folder)

    def segment_blocks(self, blocks: Iterator[breathbench.Samples]) -> Iterable[Segment]:
        from breathbench_plugins.common.bands import Bands
        from breathbench_plugins.common.runs import bridged, without_short

        bands = Bands(blocks)
        if not bands.audible.any():
            return []
        level, rise, voicing = self._codebook.traits_of(bands)
        sound = rise >= self.min_rise
        loudest = self._codebook.max_level if self.max_level is None else self.max_level
        breath = sound & (level <= loudest) & (voicing <= self.max_voicing)
        speech = without_short(sound & ~breath, self.min_speech / bands.hop)
        speech = bridged(speech, self.min_pause / bands.hop)
        breath = without_short(sound & ~speech, self.min_breath / bands.hop)
        return breathbench.segments_from_frames(
            speech + 2 * breath, [None, SPEECH, BREATH], hop=bands.hop, duration=bands.duration
        )

    def fit(self, training: Training, folder: Path) -> None:
        from breathbench_plugins.autoencoder.learning import learn

        codebook = learn(training, latent=self.latent, clusters=self.clusters, steps=self.steps)
        level = codebook.max_level if self.max_level is None else self.max_level
        replace(codebook, max_level=level).write(folder)


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Autoencoder]
