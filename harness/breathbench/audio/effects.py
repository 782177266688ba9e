"""Reverberation, noise, resampling and MP3, a chunk at a time so that memory stays bounded."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from breathbench.audio.discovery import audio_in
from breathbench.audio.reading import read_audio
from breathbench.core.errors import InputError
from breathbench.core.samples import Samples

# A recording of up to `_WHOLE` samples is worked on at once. A longer one goes in chunks, and is
# read again for each level that counts.
_WHOLE = 1 << 22
_CHUNK = 1 << 18


class Sound:
    """Chunks that can be read many times. A single one is kept, and more are made anew."""

    def __init__(self, make: Callable[[], Iterable[Samples]]) -> None:
        self._make, self.count, energy = make, 0, 0.0
        for chunk in make():
            self.count += chunk.size
            energy += np.square(chunk, dtype=float).sum()
        self.rms = float(np.sqrt(energy / max(self.count, 1))) or 1e-20
        if self.count and self.count == chunk.size:
            self._make = lambda: [chunk]

    def __iter__(self) -> Iterator[Samples]:
        return iter(self._make())


def chunks(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Of one size whatever the blocks', so that rounding does not depend on how audio is read."""
    held, size, limit = [], 0, _WHOLE
    for block in blocks:
        held.append(block)
        if (size := size + block.size) > limit:
            joined = np.concatenate(held) if len(held) > 1 else block
            *full, rest = np.split(joined, range(_CHUNK, size, _CHUNK))
            yield from full
            held, size, limit = [rest], rest.size, _CHUNK
    if size:
        yield np.concatenate(held)


def _random(seed: int, room: int = 0) -> np.random.Generator:
    """The generator as it stands once a room of this many samples has been drawn from it."""
    random = np.random.default_rng(seed)
    random.standard_normal(room)
    return random


def reverberated(dry: Sound, seed: int, room: int, rate: int) -> Sound:
    """The direct sound, and a tail of noise, 6 dB weaker, that falls 60 dB in `room` samples."""
    from scipy.signal import oaconvolve

    response = _random(seed).standard_normal(room) * 10 ** (-3 * np.arange(room) / room)
    response[: rate // 200] = 0  # the first reflection takes 5 ms
    response *= 0.5 / np.linalg.norm(response)
    response[0] = 1

    def convolved() -> Iterator[Samples]:
        tail = np.empty(0, np.float32)
        for chunk in dry:
            whole = oaconvolve(chunk, response.astype(np.float32))
            whole[: tail.size] += tail
            tail = whole[chunk.size :]
            yield whole[: chunk.size]

    wet = Sound(convolved)
    gain = np.float32(dry.rms / wet.rms)
    return Sound(lambda: (chunk * gain for chunk in wet))


def with_noise(sound: Sound, loop: Samples, snr: float) -> Iterator[Samples]:
    repeats, rest = divmod(sound.count, loop.size)
    noise = Sound(lambda: chunks(chain(repeat(loop, repeats), [loop[:rest]])))
    gain = sound.rms / noise.rms / 10 ** (snr / 20)
    return (a + b * gain for a, b in zip(sound, noise, strict=True))


# A recording has one seed, so its levels of noise share the work.
@lru_cache(maxsize=2)
def pink_noise(seed: int, room: int, rate: int) -> Samples:
    spectrum = np.fft.rfft(_random(seed, room).standard_normal(60 * rate))
    # Level under 50 Hz, or rumble that no microphone passes would take the power.
    spectrum /= np.sqrt(np.maximum(np.fft.rfftfreq(60 * rate, 1 / rate), 50))
    return np.fft.irfft(spectrum).astype(np.float32)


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
