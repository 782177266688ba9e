"""Fixed thresholds, after Alam et al. 2022 (Front. Digit. Health 4:750226)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import breathbench
from breathbench import BREATH, SPEECH, Segment, parameter
from breathbench_plugins.common import StreamingSegmenter


class Threshold(StreamingSegmenter):
    """Thresholds on energy and spectrum pick the breaths; the rest is speech."""

    name = "threshold"
    cacheable = True
    settings_chosen_on = ("demo", "Coswara and LibriSpeech training speakers")

    max_level: float = parameter(-12.0, "Loudest breath, in dB relative to speech", maximum=0)
    min_rise: float = parameter(1.0, "Quietest breath, in dB over the noise floor", minimum=0)
    max_voicing: float = parameter(
        0.6, "Largest share of a breath's power under 500 Hz", minimum=0, maximum=1
    )
    max_hiss: float = parameter(
        1.0, "Largest share of it over 4 kHz, where sibilants lie", minimum=0, maximum=1
    )
    bridge: float = parameter(0.03, "Shorter dips in a breath are filled, in seconds", minimum=0)
    min_breath: float = parameter(0.2, "Shortest breath, in seconds", minimum=0)

    def segment_blocks(self, blocks: Iterator[breathbench.Samples]) -> Iterable[Segment]:
        from breathbench_plugins.common.bands import Bands
        from breathbench_plugins.common.runs import bridged, without_short

        bands = Bands(blocks)
        if not bands.audible.any():
            return []
        breath = (
            (bands.level() <= self.max_level)
            & (bands.rise() >= self.min_rise)
            & (bands.voicing() <= self.max_voicing)
            & (bands.share(4000, 8000) <= self.max_hiss)
        )
        breath = bridged(breath, self.bridge / bands.hop)
        breath = without_short(breath, self.min_breath / bands.hop)
        return breathbench.segments_from_frames(
            breath, [SPEECH, BREATH], hop=bands.hop, duration=bands.duration
        )


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Threshold]
