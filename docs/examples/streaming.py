from collections.abc import Iterator

import breathbench as bb
import numpy as np


class Gate(bb.Segmenter):
    """Sound over a fixed level is speech. It holds one block of audio at a time."""

    name = "gate"
    cacheable = True

    level: float = bb.parameter(-40.0, "Quietest speech, in dB of full scale", maximum=0)

    def segment(self, samples: bb.Samples) -> list[bb.Segment]:
        return self.segment_blocks(iter([samples]))

    def segment_blocks(self, blocks: Iterator[bb.Samples]) -> list[bb.Segment]:
        loud: list[bool] = []
        rest: bb.Samples = np.empty(0, np.float32)
        for block in blocks:
            samples = np.concatenate([rest, block])
            whole, rest = np.split(samples, [samples.size // 800 * 800])
            loud += (whole.reshape(-1, 800).var(axis=1) > 10 ** (self.level / 10)).tolist()
        duration = (800 * len(loud) + rest.size) / self.sample_rate
        return bb.segments_from_frames(
            loud, [None, bb.SPEECH], hop=0.05, duration=duration, centred=False
        )


@bb.hookimpl
def breathbench_segmenters() -> list[type[bb.Segmenter]]:
    return [Gate]
