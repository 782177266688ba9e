"""The short-time Fourier transform with spectral masking."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import breathbench
from breathbench import BREATH, SPEECH, Frames, InputError, Segment, TwoStageSegmenter, parameter


class Stft(TwoStageSegmenter):
    """A spectral mask and an RMS gate pick the speech; other audible sound is breath."""

    name = "stft"
    cacheable = True
    settings_chosen_on = ("its authors' data", "demo", "Coswara and LibriSpeech training speakers")

    n_fft: int = parameter(2048, "Samples in a frame", minimum=256, maximum=16384, analysis=True)
    hop: int = parameter(512, "Samples from one frame to the next", minimum=16, analysis=True)
    score_threshold: float = parameter(
        0.55,
        "Least share of a speech frame's power that passes the mask",
        minimum=0,
        maximum=1,
        tune=(0.2, 0.95),
    )
    rms_threshold: float = parameter(
        0.08,
        "Least RMS of a speech frame, as a share of the recording's RMS",
        minimum=0,
        tune=(0.02, 0.4),
    )
    min_speech: float = parameter(0.12, "Shortest speech, in seconds", minimum=0, tune=(0.03, 0.3))
    min_breath: float = parameter(0.08, "Shortest breath, in seconds", minimum=0, tune=(0.05, 0.4))
    mask_low: float = parameter(
        700.0, "Lowest frequency that is masked, in Hz", minimum=0, analysis=True
    )
    mask_high: float = parameter(
        4500.0, "Highest frequency that is masked, in Hz", minimum=0, analysis=True
    )
    mask_level: float = parameter(
        -20.0,
        "A band this loud passes the mask, in dB relative to speech",
        maximum=0,
        analysis=True,
    )
    min_rise: float = parameter(
        2.0, "Quietest breath, in dB over the noise floor", minimum=0, tune=(0, 10)
    )
    min_pause: float = parameter(
        0.25, "Shorter gaps belong to the speech, in seconds", minimum=0, tune=(0, 0.8)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hop > self.n_fft:
            raise InputError(f"stft: a hop of {self.hop} skips samples. Keep it within n_fft.")
        if self.mask_low > self.mask_high:
            raise InputError("stft: mask_low is over mask_high. Swap them.")

    def analyse(self, blocks: Iterator[breathbench.Samples]) -> Frames:
        import numpy as np

        from breathbench_plugins.common.bands import CENTRES, Bands

        bands = Bands(blocks, self.n_fft, self.hop)
        if not bands.audible.any():
            return {}
        power = bands.between(0, np.inf)
        # Voicing lies below the masked bands and sibilants above them. A vowel is loud in them.
        inside = np.searchsorted((self.mask_low, self.mask_high), CENTRES) == 1
        limits = inside * np.float32(10 ** (self.mask_level / 10))
        score = 1 - bands.per_frame(lambda chunk: chunk.sum(axis=1, where=chunk < limits)) / power
        rms = np.sqrt(power / power[bands.audible].mean())
        return {"score": score, "rms": rms, "rise": bands.rise()}

    def decide(self, frames: Frames, duration: float) -> Iterable[Segment]:
        from breathbench_plugins.common.runs import bridged, without_short

        if not frames:
            return []
        hop = self.hop / self.sample_rate
        speech = (frames["score"] >= self.score_threshold) & (frames["rms"] >= self.rms_threshold)
        speech = bridged(without_short(speech, self.min_speech / hop), self.min_pause / hop)
        breath = without_short(~speech & (frames["rise"] >= self.min_rise), self.min_breath / hop)
        return breathbench.segments_from_frames(
            speech + 2 * breath, [None, SPEECH, BREATH], hop=hop, duration=duration
        )


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Stft]
