"""Audio files as mono samples. PyAV's wheel decodes them, so no system ffmpeg is needed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from breathbench.audio.probing import AudioInfo, probe_audio
from breathbench.core.samples import Samples

__all__ = ["SAMPLE_RATE", "AudioInfo", "Samples", "probe_audio", "read_audio", "stream_audio"]

SAMPLE_RATE = 16_000


def read_audio(path: str | Path, sample_rate: int = SAMPLE_RATE) -> Samples:
    """A whole file as mono float32 samples at `sample_rate`.

    Channels are averaged, allowing for dead and inverted ones. A damaged file is an InputError.
    """
    return np.concatenate([np.empty(0, np.float32), *stream_audio(path, sample_rate)])


def stream_audio(path: str | Path, sample_rate: int = SAMPLE_RATE) -> Iterator[Samples]:
    """The same samples in consecutive blocks, so that memory does not grow with the length."""
    import soxr

    from breathbench.audio.decoding import Decoder

    path, resampler, weights = Path(path), None, None
    decoder = Decoder(path)
    for block in decoder:
        if block.shape[1] == 1:
            mono = block[:, 0]
        else:
            weights = weights or probe_audio(path).weights
            mono = np.zeros(len(block), np.float32)
            for channel, weight in zip(block.T, weights, strict=True):
                mono += channel * weight
        if decoder.rate != sample_rate:
            resampler = resampler or soxr.ResampleStream(decoder.rate, sample_rate, 1)
            mono = resampler.resample_chunk(mono)
        if len(mono):
            yield mono
    if resampler and len(rest := resampler.resample_chunk(np.empty(0, np.float32), last=True)):
        yield rest
