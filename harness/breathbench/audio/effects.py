"""Reverberation, noise, resampling and MP3, a chunk at a time so that memory stays bounded."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from breathbench.audio.discovery import audio_in
from breathbench.audio.reading import read_audio
from breathbench.core.errors import InputError
from breathbench.core.samples import Samples

# Samples that are worked on at once. A longer recording is read again for each level that counts.
_CHUNK = 1 << 22


class Sound:
    """Chunks that can be read many times. A single one is kept, and more are made anew."""

    def __init__(self, make: Callable[[], Iterable[Samples]]) -> None:
        self._make = make

    def __iter__(self) -> Iterator[Samples]:
        return iter(self._make())

    @cached_property
    def _totals(self) -> tuple[int, float]:
        count, energy = 0, 0.0
        for chunk in self:
            count, energy = count + chunk.size, energy + np.square(chunk, dtype=float).sum()
        if count and count == chunk.size:
            self._make = lambda: [chunk]
        return count, energy

    @property
    def count(self) -> int:
        return self._totals[0]

    @property
    def rms(self) -> float:
        return float(np.sqrt(self._totals[1] / self.count)) or 1e-20


def chunks(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Of one size whatever the blocks', so that rounding does not depend on how audio is read."""
    held, size = [], 0
    for block in blocks:
        held.append(block)
        if (size := size + block.size) >= _CHUNK:
            joined = np.concatenate(held) if len(held) > 1 else block
            *whole, rest = np.split(joined, range(_CHUNK, size + 1, _CHUNK))
            yield from whole
            held, size = [rest], rest.size
    if size:
        yield np.concatenate(held)


def _random(seed: int, room: int = 0) -> np.random.Generator:
    """The generator as it stands once a room of this many samples has been drawn from it."""
    random = np.random.default_rng(seed)
    random.standard_normal(room)
    return random


def _response(seed: int, length: int, rate: int) -> Samples:
    """The direct sound, and a tail of noise, 6 dB weaker, that falls 60 dB in `length` samples."""
    response = _random(seed).standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response[: rate // 200] = 0  # the first reflection takes 5 ms
    response *= 0.5 / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def reverberated(dry: Sound, seed: int, room: int, rate: int) -> Sound:
    from scipy.signal import oaconvolve

    response = _response(seed, room, rate)

    def convolved() -> Iterator[Samples]:
        tail = np.empty(0, np.float32)
        for chunk in dry:
            whole = oaconvolve(chunk, response)
            whole[: tail.size] += tail
            tail = whole[chunk.size :]
            yield whole[: chunk.size]

    wet = Sound(convolved)
    gain = np.float32(dry.rms / wet.rms)
    return Sound(lambda: (chunk * gain for chunk in wet))


def with_noise(sound: Sound, loop: Samples, snr: float) -> Sound:
    noise = Sound(partial(_looped, loop, sound.count))
    gain = sound.rms / noise.rms / 10 ** (snr / 20)
    return Sound(lambda: (a + b * gain for a, b in zip(sound, noise, strict=True)))


def _looped(loop: Samples, count: int) -> Iterator[Samples]:
    for start in range(0, count, _CHUNK):
        size = min(_CHUNK, count - start)
        yield np.resize((np.roll(loop, -start) if start else loop)[:size], size)


# A recording has one seed, so its levels of noise share the work.
@lru_cache(maxsize=2)
def pink_noise(seed: int, room: int, rate: int) -> Samples:
    spectrum = np.fft.rfft(_random(seed, room).standard_normal(60 * rate))
    spectrum /= _pink_slope(rate)
    return np.fft.irfft(spectrum).astype(np.float32)


@lru_cache(maxsize=2)
def _pink_slope(rate: int) -> NDArray[np.floating]:
    # Level under 50 Hz, or rumble that no microphone passes would take the power.
    return np.asarray(np.sqrt(np.maximum(np.fft.rfftfreq(60 * rate, 1 / rate), 50)))


def recorded_noise(source: Path, seed: int, room: int, rate: int) -> Samples:
    files, random = noise_files(source), _random(seed, room)
    sound = read_audio(file := files[random.integers(len(files))], rate, channel="mix")
    if not sound.any():
        raise InputError(f"{file} is silent, so it cannot serve as noise. Remove it.")
    return np.roll(sound, random.integers(sound.size))


@lru_cache(maxsize=1)
def noise_files(source: Path) -> list[Path]:
    return sorted(audio_in(source)) if source.is_dir() else [source]


def resampled(blocks: Iterable[Samples], rate: int, wanted: int) -> Iterator[Samples]:
    import soxr

    resampler = soxr.ResampleStream(rate, wanted, 1)
    for block in blocks:
        yield resampler.resample_chunk(block.astype(np.float32, copy=False))
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def through_mp3(blocks: Iterable[Samples], kilobits: int, rate: int) -> Iterator[Samples]:
    import av

    encoder = av.CodecContext.create("libmp3lame", "w")
    encoder.sample_rate, encoder.layout, encoder.format = rate, "mono", "s32p"
    encoder.bit_rate = 1000 * kilobits
    # The first packet tells the decoder how much of the start is the encoder's delay.
    decoder = av.CodecContext.create("mp3float", "r")
    assert isinstance(decoder, av.AudioCodecContext)
    # The silence pushes the last samples out of the encoder.
    for block in chain(filter(len, blocks), [np.zeros(rate, np.float32)]):
        frame = av.AudioFrame.from_ndarray(block.astype(np.float32)[None], "fltp", "mono")
        frame.sample_rate = rate
        parts = [f.to_ndarray()[0] for p in encoder.encode(frame) for f in decoder.decode(p)]
        yield np.concatenate([np.empty(0, np.float32), *parts])
