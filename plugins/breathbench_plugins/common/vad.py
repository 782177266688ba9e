"""What the voice activity detectors have in common."""

from abc import abstractmethod

import breathbench
from breathbench import BREATH, SPEECH, Frames, Segmentation, TwoStageSegmenter, parameter


class VoiceActivityDetector(TwoStageSegmenter):
    """Finds only speech. Each gap between two stretches of it is called a breath.

    `analyse` gives the probability of `speech` in frames centred on `offset + i * hop` seconds.
    """

    edges: bool = parameter(
        False, "Also call the time before and after all speech a breath", tune=[False, True]
    )

    @abstractmethod
    def speech(self, frames: Frames, duration: float) -> list[tuple[float, float]]:
        """The start and end of each stretch of speech, in seconds."""

    def decide(self, frames: Frames, duration: float) -> Segmentation:
        speech = self.speech(frames, duration)
        segments = breathbench.gaps_as_breaths(speech, duration=duration, edges=self.edges)
        probabilities = {BREATH: 1 - frames[SPEECH], SPEECH: frames[SPEECH]}
        return Segmentation(segments, probabilities, frames["hop"], frames["offset"])
