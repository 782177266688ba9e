"""What the voice activity detectors have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import breathbench
from breathbench import Segment, parameter
from breathbench_plugins.common import StreamingSegmenter

if TYPE_CHECKING:
    from breathbench_plugins.common.stream import Stream


class VoiceActivityDetector(StreamingSegmenter):
    """Finds only speech. Each gap between two stretches of it is called a breath."""

    edges: bool = parameter(False, "Also call the time before and after all speech a breath")

    @abstractmethod
    def speech(self, stream: Stream) -> list[tuple[float, float]]:
        """The start and end of each stretch of speech, in seconds."""

    def segment_blocks(self, blocks: Iterator[breathbench.Samples]) -> Iterable[Segment]:
        from breathbench_plugins.common.stream import Stream

        stream = Stream(blocks)
        speech = self.speech(stream)
        return breathbench.gaps_as_breaths(speech, duration=stream.duration, edges=self.edges)
