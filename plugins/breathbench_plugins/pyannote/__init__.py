"""pyannote's voice activity detection as a breath segmenter."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import breathbench
from breathbench import InputError, parameter
from breathbench_plugins.common.vad import VoiceActivityDetector

if TYPE_CHECKING:
    from pyannote.core import Annotation

    from breathbench_plugins.common.stream import Stream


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
        None, "Hub id or path of a pyannote checkpoint; none is segmentation-3.0 without a token"
    )
    onset: float = parameter(0.5, "Score over which speech starts", minimum=0.01, maximum=1)
    offset: float = parameter(0.5, "Score under which it ends", minimum=0.01, maximum=1)
    min_duration_on: float = parameter(0.0, "Shorter speech is dropped, in seconds", minimum=0)
    min_duration_off: float = parameter(0.0, "Shorter gaps are filled, in seconds", minimum=0)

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
        settings = {
            "onset": self.onset,
            "offset": self.offset,
            "min_duration_on": self.min_duration_on,
            "min_duration_off": self.min_duration_off,
        }
        self._detect: Callable[[Stream], Annotation]
        if self.model is None and device == "cpu":
            from breathbench_plugins.pyannote.fast import FastPipeline

            self._detect = FastPipeline(file, settings)
        else:
            from breathbench_plugins.pyannote import stock

            read = stock.model_from_export if self.model is None else stock.model_from_checkpoint
            self._detect = stock.StockPipeline(read(file), settings, device)

    def speech(self, stream: Stream) -> list[tuple[float, float]]:
        return [(region.start, region.end) for region in self._detect(stream).itersegments()]


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Pyannote]
