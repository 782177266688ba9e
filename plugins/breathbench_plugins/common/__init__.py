"""What the plugins share. This file stays light: plugins import it when they are listed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator

import breathbench
from breathbench import Segment, Segmenter


class StreamingSegmenter(Segmenter):
    """Reads its audio block by block, so that a long recording is never in memory at once."""

    def segment(self, samples: breathbench.Samples) -> Iterable[Segment]:
        return self.segment_blocks(iter([samples]))

    @abstractmethod
    def segment_blocks(self, blocks: Iterator[breathbench.Samples]) -> Iterable[Segment]: ...
