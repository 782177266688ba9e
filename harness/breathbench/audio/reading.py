"""Audio files as mono samples. PyAV's wheel decodes them, so no system ffmpeg is needed."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from breathbench.audio import SAMPLE_RATE, Channel, check_channel
from breathbench.audio.probing import probe_audio
from breathbench.core.samples import Samples


def read_audio(
    path: str | Path, sample_rate: int = SAMPLE_RATE, *, channel: Channel | None = None
) -> Samples:
    """A whole audio or video file as mono float32 samples at `sample_rate` Hz. Full scale is 1.

    Channels are averaged, allowing for dead and inverted ones. If they hold different sound, give
    `channel`: 1 for the left, 2 for the right, or "mix". A damaged file is an InputError.

    >>> from breathbench import load_dataset
    >>> recording = load_dataset("demo").recordings[0]
    >>> len(read_audio(recording.audio)) == round(recording.duration * 16_000)
    True
    """
    blocks = stream_audio(path, sample_rate, channel=channel)
    return np.concatenate([np.empty(0, np.float32), *blocks])


def stream_audio(
    path: str | Path, sample_rate: int = SAMPLE_RATE, *, channel: Channel | None = None
) -> Iterator[Samples]:
    """The samples of `read_audio` in consecutive blocks, so that memory does not grow with time."""
    from breathbench.audio.decoding import Decoder

    check_channel(channel)
    decoder = Decoder(Path(path))
    first = next(rest := iter(decoder))  # Only decoding tells the rate and the channels.
    blocks = chain([first], rest)
    if first.shape[1] == 1 and channel in (None, 1, "mix"):
        mono = (block[:, 0] for block in blocks)
    else:
        weights = probe_audio(Path(path), channel).weights
        mono = (_mixed(block, weights) for block in blocks)
    yield from filter(len, resampled(mono, decoder.rate, sample_rate))


def resampled(blocks: Iterable[Samples], rate: int, wanted: int) -> Iterator[Samples]:
    import soxr

    if rate == wanted:
        yield from blocks
        return
    resampler = soxr.ResampleStream(rate, wanted, 1)
    for block in blocks:
        yield resampler.resample_chunk(block.astype(np.float32, copy=False))
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _mixed(block: Samples, weights: Iterable[float]) -> Samples:
    mono = np.zeros(len(block), np.float32)
    for samples, weight in zip(block.T, weights, strict=True):
        mono += samples * weight
    return mono
