"""Silero VAD as a breath segmenter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import breathbench
from breathbench import SPEECH, Frames, parameter
from breathbench_plugins.common.vad import VoiceActivityDetector


class Silero(VoiceActivityDetector):
    """Silero VAD finds only speech: its "breaths" are the gaps between speech."""

    name = "silero"
    cacheable = True
    requires = ("silero-vad", "torch")
    settings_chosen_on = ("its authors' data",)
    training_data = "Silero's own corpora, whose speakers are not published"

    threshold: float = parameter(
        0.5, "Probability at which speech starts", minimum=0, maximum=1, tune=(0.05, 0.98)
    )
    neg_threshold: float | None = parameter(
        None, "Probability under which it ends; none is `threshold` - 0.15", minimum=0, maximum=1
    )
    min_speech_duration_ms: int = parameter(
        250, "Shorter speech is dropped", minimum=0, tune=(0, 500)
    )
    min_silence_duration_ms: int = parameter(
        100, "Shorter gaps are filled", minimum=0, tune=(0, 800)
    )
    speech_pad_ms: int = parameter(30, "Added to each side of speech", minimum=0, tune=(0, 200))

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

    def analyse(self, blocks: Iterator[breathbench.Samples]) -> Frames:
        import numpy as np
        from silero_vad.sequence_vad import RATE_CONFIG

        from breathbench_plugins.common.stream import frames

        # The library's own loop wants the whole recording at once, so the state is carried here.
        hop, context = RATE_CONFIG[self.sample_rate]
        hidden = cell = np.zeros((1, 1, 128), np.float32)
        probabilities = [np.empty(0, np.float32)]
        for batch in frames(blocks, context + hop, hop, (context, hop - 1)):
            inputs = {"input": np.ascontiguousarray(batch), "h": hidden, "c": cell}
            found, hidden, cell = self._session.run(["speech_probs", "hn", "cn"], inputs)
            probabilities.append(found.ravel())
        seconds = hop / self.sample_rate
        return {SPEECH: np.concatenate(probabilities), "hop": seconds, "offset": seconds / 2}

    def speech(self, frames: Frames, duration: float) -> list[tuple[float, float]]:
        from silero_vad import get_speech_timestamps_from_probs

        stretches = get_speech_timestamps_from_probs(
            frames[SPEECH].tolist(),
            sampling_rate=self.sample_rate,
            audio_length_samples=round(duration * self.sample_rate),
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
