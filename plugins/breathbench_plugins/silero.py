"""Silero VAD as a breath segmenter."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import breathbench
from breathbench import parameter
from breathbench_plugins.common.vad import VoiceActivityDetector

if TYPE_CHECKING:
    from breathbench_plugins.common.stream import Stream


class Silero(VoiceActivityDetector):
    """Silero VAD finds only speech: its "breaths" are the gaps between speech."""

    name = "silero"
    cacheable = True
    requires = ("silero-vad", "torch")
    settings_chosen_on = ("its authors' data",)
    training_data = "Silero's own corpora, whose speakers are not published"

    threshold: float = parameter(0.5, "Probability at which speech starts", minimum=0, maximum=1)
    neg_threshold: float | None = parameter(
        None, "Probability under which it ends; none is `threshold` - 0.15", minimum=0, maximum=1
    )
    min_speech_duration_ms: int = parameter(250, "Shorter speech is dropped", minimum=0)
    min_silence_duration_ms: int = parameter(100, "Shorter gaps are filled", minimum=0)
    speech_pad_ms: int = parameter(30, "Added to each side of speech", minimum=0)

    def weights(self) -> Iterable[Path]:
        from importlib.metadata import distribution

        file = "silero_vad/data/silero_vad_16k_sequence.onnx"
        return [Path(str(distribution("silero-vad").locate_file(file)))]

    def load(self, device: str = "cpu") -> None:
        """The model runs on one CPU thread whatever the device, as the library sets it up."""
        import torch

        threads = torch.get_num_threads()
        import silero_vad

        torch.set_num_threads(threads)  # importing silero_vad sets it to 1 for the whole process
        self._session = silero_vad.load_silero_vad(sequence=True).session

    def speech(self, stream: Stream) -> list[tuple[float, float]]:
        import numpy as np
        from silero_vad import get_speech_timestamps_from_probs
        from silero_vad.sequence_vad import RATE_CONFIG

        from breathbench_plugins.common.stream import frames

        # The library's own loop wants the whole recording at once, so the state is carried here.
        hop, context = RATE_CONFIG[self.sample_rate]
        hidden = cell = np.zeros((1, 1, 128), np.float32)
        probabilities: list[float] = []
        for batch in frames(stream, context + hop, hop, (context, hop - 1)):
            inputs = {"input": np.ascontiguousarray(batch), "h": hidden, "c": cell}
            found, hidden, cell = self._session.run(["speech_probs", "hn", "cn"], inputs)
            probabilities += found.ravel().tolist()
        stretches = get_speech_timestamps_from_probs(
            probabilities,
            sampling_rate=self.sample_rate,
            audio_length_samples=stream.length,
            threshold=self.threshold,
            neg_threshold=self.neg_threshold,
            min_speech_duration_ms=self.min_speech_duration_ms,
            min_silence_duration_ms=self.min_silence_duration_ms,
            speech_pad_ms=self.speech_pad_ms,
        )
        return [(s["start"] / self.sample_rate, s["end"] / self.sample_rate) for s in stretches]


@breathbench.hookimpl
def breathbench_segmenters() -> list[type[breathbench.Segmenter]]:
    return [Silero]
