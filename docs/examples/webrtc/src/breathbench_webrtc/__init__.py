from typing import Literal

import breathbench as bb
import numpy as np


class WebRtc(bb.Segmenter):
    """WebRTC VAD, with each gap between speech called a breath."""

    name = "webrtc"
    cacheable = True

    mode: int = bb.parameter(3, "How readily it rejects non-speech", minimum=0, maximum=3)
    frame_ms: Literal[10, 20, 30] = bb.parameter(10, "Length of a frame")
    min_gap: float = bb.parameter(0.15, "Shorter gaps are filled, in seconds", minimum=0)

    def segment(self, samples: bb.Samples) -> list[bb.Segment]:
        import webrtcvad  # type: ignore[import-untyped]

        # The detector adapts to what it hears, so each recording gets a new one.
        vad = webrtcvad.Vad(self.mode)
        size = self.sample_rate * self.frame_ms // 1000
        pcm = (samples.clip(-1, 1) * 32767).astype(np.int16)
        frames = pcm[: pcm.size - pcm.size % size].reshape(-1, size)
        is_speech = [vad.is_speech(frame.tobytes(), self.sample_rate) for frame in frames]

        hop, duration = self.frame_ms / 1000, samples.size / self.sample_rate
        speech: list[tuple[float, float]] = []
        for start, end, _ in bb.segments_from_frames(
            is_speech, [None, bb.SPEECH], hop=hop, duration=duration, centred=False
        ):
            if speech and round(start - speech[-1][1], 6) < self.min_gap:
                start = speech.pop()[0]
            speech.append((start, end))
        return bb.gaps_as_breaths(speech, duration=duration)


@bb.hookimpl
def breathbench_segmenters() -> list[type[bb.Segmenter]]:
    return [WebRtc]
