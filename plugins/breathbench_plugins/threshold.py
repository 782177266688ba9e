"""Fixed thresholds, after Alam et al. 2022 (Front. Digit. Health 4:750226)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import breathbench
from breathbench import BREATH, SPEECH, Frames, Segment, TwoStageSegmenter, parameter


class Threshold(TwoStageSegmenter):
    """Thresholds on energy and spectrum pick the breaths; the rest is speech."""

    name = "threshold"
    cacheable = True
    settings_chosen_on = ("demo", "Coswara and LibriSpeech training speakers")

    max_level: float = parameter(
        -12.0, "Loudest breath, in dB relative to speech", maximum=0, tune=(-30, 0)
    )
    min_rise: float = parameter(
        1.0, "Quietest breath, in dB over the noise floor", minimum=0, tune=(0, 10)
    )
    max_voicing: float = parameter(
        0.6, "Largest share of a breath's power under 500 Hz", minimum=0, maximum=1, tune=(0.2, 1)
    )
    max_hiss: float = parameter(
        1.0,
        "Largest share of it over 4 kHz, where sibilants lie",
        minimum=0,
        maximum=1,
        tune=(0.3, 1),
    )
    bridge: float = parameter(
        0.03, "Shorter dips in a breath are filled, in seconds", minimum=0, tune=(0, 0.15)
    )
    min_breath: float = parameter(0.2, "Shortest breath, in seconds", minimum=0, tune=(0.05, 0.4))

    def analyse(self, blocks: Iterator[breathbench.Samples]) -> Frames:
        from breathbench_plugins.common.bands import Bands

        bands = Bands(blocks)
        if not bands.audible.any():
            return {}
        return {
            "level": bands.level(),
            "rise": bands.rise(),
            "voicing": bands.voicing(),
            "hiss": bands.share(4000, 8000),
            "hop": bands.hop,
        }

    def decide(self, frames: Frames, duration: float) -> Iterable[Segment]:
        from breathbench_plugins.common.runs import bridged, without_short

        if not frames:
            return []
        breath = (
            (frames["level"] <= self.max_level)
            & (frames["rise"] >= self.min_rise)
            & (frames["voicing"] <= self.max_voicing)
            & (frames["hiss"] <= self.max_hiss)
        )
        hop = frames["hop"]
        breath = without_short(bridged(breath, self.bridge / hop), self.min_breath / hop)
        return breathbench.segments_from_frames(
            breath, [SPEECH, BREATH], hop=hop, duration=duration
        )


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Threshold]
