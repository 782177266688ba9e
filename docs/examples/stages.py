from collections.abc import Iterator

import breathbench as bb
import numpy as np


class Loud(bb.TwoStageSegmenter):
    name = "loud"
    cacheable = True
    size: int = bb.parameter(320, "Samples in a frame", minimum=1, analysis=True)
    level: float = bb.parameter(-40.0, "Quietest speech, in dB", tune=(-70, -20))

    def analyse(self, blocks: Iterator[bb.Samples]) -> bb.Frames:
        audio = np.concatenate(list(blocks))
        return {"power": np.pad(audio, (0, -audio.size % self.size)).reshape(-1, self.size).var(1)}

    def decide(self, frames: bb.Frames, duration: float) -> list[bb.Segment]:
        loud, kinds = frames["power"] > 10 ** (self.level / 10), [None, bb.SPEECH]
        hop = self.size / self.sample_rate
        return bb.segments_from_frames(loud, kinds, hop=hop, duration=duration, centred=False)


@bb.hookimpl
def breathbench_segmenters() -> list[type[bb.Segmenter]]:
    return [Loud]
