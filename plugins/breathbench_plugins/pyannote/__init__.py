"""pyannote's voice activity detection as a breath segmenter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import breathbench
from breathbench import SPEECH, Frames, InputError, parameter
from breathbench_plugins.common.vad import VoiceActivityDetector


class Pyannote(VoiceActivityDetector):
    """pyannote's segmentation-3.0 finds only speech: its "breaths" are the gaps between speech."""

    name = "pyannote"
    cacheable = True
    requires = ("pyannote.audio", "onnx", "torch")
    settings_chosen_on = ("its authors' data",)
    training_data = (
        "segmentation-3.0: AISHELL, AliMeeting, AMI, AVA-AVD, DIHARD, Ego4D, MSDWild, REPERE and "
        "VoxConverse"
    )

    model: str | None = parameter(
        None,
        "Hub id or path of a pyannote checkpoint; none is segmentation-3.0 without a token",
        analysis=True,
    )
    onset: float = parameter(
        0.5, "Score over which speech starts", minimum=0.01, maximum=1, tune=(0.05, 0.98)
    )
    offset: float = parameter(
        0.5, "Score under which it ends", minimum=0.01, maximum=1, tune=(0.05, 0.98)
    )
    min_duration_on: float = parameter(
        0.0, "Shorter speech is dropped, in seconds", minimum=0, tune=(0, 0.5)
    )
    min_duration_off: float = parameter(
        0.0, "Shorter gaps are filled, in seconds", minimum=0, tune=(0, 0.8)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.offset > self.onset:
            raise InputError(
                f"pyannote: offset {self.offset} is over onset {self.onset}. Lower it."
            )

    def weights(self) -> Iterable[Path]:
        if self.model is None:  # the source pins the default model by its hash
            return []
        from breathbench_plugins.pyannote.hub import checkpoint_file

        return [checkpoint_file(self.model)]

    def load(self, device: str = "cpu") -> None:
        from breathbench_plugins.pyannote import hub

        # First, so that a missing model is reported before seconds of imports.
        file = hub.export_file() if self.model is None else hub.checkpoint_file(self.model)
        from breathbench_plugins.pyannote import fast, stock

        self._scores: fast.FastPipeline | stock.StockPipeline
        if self.model is None and device == "cpu":
            self._scores = fast.FastPipeline(file)
        else:
            read = stock.model_from_export if self.model is None else stock.model_from_checkpoint
            self._scores = stock.StockPipeline(read(file), device)

    def analyse(self, blocks: Iterator[breathbench.Samples]) -> Frames:
        import numpy as np

        if (scores := self._scores(blocks)) is None:
            return {SPEECH: np.empty(0), "hop": 1.0, "offset": 0.5}
        window = scores.sliding_window
        return {SPEECH: scores.data[:, 0], "hop": window.step, "offset": window.duration / 2}

    def speech(self, frames: Frames, duration: float) -> list[tuple[float, float]]:
        from pyannote.audio.utils.signal import Binarize
        from pyannote.core import SlidingWindow, SlidingWindowFeature

        if not frames[SPEECH].size:
            return []
        window = SlidingWindow(duration=2 * frames["offset"], step=frames["hop"])
        binarize = Binarize(self.onset, self.offset, self.min_duration_on, self.min_duration_off)
        regions = binarize(SlidingWindowFeature(frames[SPEECH][:, None], window))
        return [(region.start, region.end) for region in regions.itersegments()]


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Pyannote]
