"""Worse recording conditions, applied to audio without moving anything in time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from breathbench.audio import SAMPLE_RATE
from breathbench.audio.discovery import audio_in
from breathbench.audio.reading import read_audio, resampled
from breathbench.core.errors import InputError, unknown
from breathbench.core.parameters import parameter, parameters_of, values_of
from breathbench.core.samples import Samples
from breathbench.core.spec import parse_spec
from breathbench.files.storage import digest, file_digest

# What `run --robustness` tries, beside the clean audio.
STANDARD = (
    *("gain=-30", "gain=20", "mp3=32", "rate=8000"),
    *("snr=30", "snr=20", "snr=10", "reverb=0.3", "reverb=0.6"),
)
# A recording of up to `_WHOLE` samples is worked on at once. A longer one goes in chunks, and is
# read again for each level that counts.
_WHOLE = 1 << 22
_CHUNK = 1 << 18


@dataclass(frozen=True)
class Condition:
    """Changes to a recording. They apply in this order, from the room to the file.

    `reverb` is in seconds, `snr` and `gain` in dB, `rate` in Hz and `mp3` in kbit/s. `noise` is a
    file or a folder to use in place of pink noise.

    >>> print(Condition(snr=20, reverb=0.3))
    reverb=0.3,snr=20
    """

    reverb: float | None = parameter(None, "Reverberation time, in s", minimum=0.05, maximum=10)
    snr: float | None = parameter(
        None, "dB of the recording over added noise", minimum=-60, maximum=120
    )
    noise: Path | None = parameter(None, "A file or folder of noise, in place of pink noise")
    rate: int | None = parameter(None, "A sample rate to pass through, in Hz", minimum=1000)
    gain: float | None = parameter(None, "dB, with clipping", minimum=-120, maximum=120)
    mp3: int | None = parameter(None, "An mp3 bit rate, in kbit/s", minimum=8, maximum=160)

    def __post_init__(self) -> None:
        for name, declared in parameters_of(Condition).items():
            object.__setattr__(self, name, declared.convert(getattr(self, name), "condition"))
        if self.noise:
            if self.snr is None:
                raise InputError("A condition with noise needs its level too, such as snr=20.")
            object.__setattr__(self, "noise", self.noise.absolute())
            _noise_files.cache_clear()  # a new condition has its noise as that is now

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """From `key=value,key=value`, such as `snr=20,reverb=0.3`."""
        values = parse_spec(f"condition:{text}")[1] if "=" in text else {text: ""}
        for key in values.keys() - parameters_of(cls).keys():
            raise unknown("condition", key, [f"{field.name}=VALUE" for field in fields(cls)])
        return cls(**values).checked()  # type: ignore[arg-type]

    def checked(self) -> "Condition":
        """Refuses missing noise. Construction does not, since a result must open without it."""
        if self.noise:
            _noise_files(self.noise)
        return self

    @cached_property
    def fingerprint(self) -> str:
        noise = [file_digest(file) for file in _noise_files(self.noise)] if self.noise else None
        return digest(values_of(self) | {"noise": noise})

    def __str__(self) -> str:
        return ",".join(
            f"{name}={value.name}" if isinstance(value, Path) else f"{name}={value:zg}"
            for name, value in values_of(self).items()
            if value is not None
        )


def degrade(
    samples: Samples, condition: Condition, *, sample_rate: int = SAMPLE_RATE, seed: int = 0
) -> Samples:
    """Mono samples at `sample_rate` Hz under a condition: as many, and the same for the same seed.

    >>> degrade(np.array([0.05, -0.5], np.float32), Condition(gain=20))
    array([ 0.5, -1. ], dtype=float32)
    """
    blocks = degrade_blocks(lambda: [samples], condition, sample_rate=sample_rate, seed=seed)
    return np.concatenate([np.empty(0, np.float32), *blocks])


def degrade_blocks(
    read: Callable[[], Iterable[Samples]],
    condition: Condition,
    *,
    sample_rate: int = SAMPLE_RATE,
    seed: int = 0,
) -> Iterator[Samples]:
    """The samples of `degrade` in blocks. Each call of `read` gives the whole recording."""
    sound = _Sound(lambda: _chunks(read()))
    if not (count := sound.count):
        return
    room = int((condition.reverb or 0) * sample_rate)
    if room:
        sound = _reverberated(sound, seed, room, sample_rate)
    blocks: Iterable[Samples] = sound
    if condition.snr is not None:
        if condition.noise:
            noise = _recorded_noise(condition.noise, seed, room, sample_rate)
        else:
            noise = _pink_noise(seed, room, sample_rate)
        blocks = _with_noise(sound, noise, condition.snr)
    if condition.rate:
        narrow = resampled(blocks, sample_rate, condition.rate)
        blocks = resampled(narrow, condition.rate, sample_rate)
    if condition.gain is not None:
        gain = 10 ** (condition.gain / 20)
        blocks = (np.clip(block * gain, -1, 1) for block in blocks)
    if condition.mp3:
        blocks = _through_mp3(blocks, condition.mp3, sample_rate)
    for block in blocks:
        if (kept := block[:count]).size:
            count -= kept.size
            yield kept.astype(np.float32)
    if count:
        yield np.zeros(count, np.float32)


class _Sound:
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


def _chunks(blocks: Iterable[Samples]) -> Iterator[Samples]:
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


def _reverberated(dry: _Sound, seed: int, room: int, rate: int) -> _Sound:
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

    wet = _Sound(convolved)
    gain = np.float32(dry.rms / wet.rms)
    return _Sound(lambda: (chunk * gain for chunk in wet))


def _with_noise(sound: _Sound, loop: Samples, snr: float) -> Iterator[Samples]:
    repeats, rest = divmod(sound.count, loop.size)
    noise = _Sound(lambda: _chunks(chain(repeat(loop, repeats), [loop[:rest]])))
    gain = sound.rms / noise.rms / 10 ** (snr / 20)
    return (a + b * gain for a, b in zip(sound, noise, strict=True))


# A recording has one seed, so its levels of noise share the work.
@lru_cache(maxsize=2)
def _pink_noise(seed: int, room: int, rate: int) -> Samples:
    spectrum = np.fft.rfft(_random(seed, room).standard_normal(60 * rate))
    # Level under 50 Hz, or rumble that no microphone passes would take the power.
    spectrum /= np.sqrt(np.maximum(np.fft.rfftfreq(60 * rate, 1 / rate), 50))
    return np.fft.irfft(spectrum).astype(np.float32)


def _recorded_noise(source: Path, seed: int, room: int, rate: int) -> Samples:
    files, random = _noise_files(source), _random(seed, room)
    sound = read_audio(file := files[random.integers(len(files))], rate, channel="mix")
    if not sound.any():
        raise InputError(f"{file} is silent, so it cannot serve as noise. Remove it.")
    return np.roll(sound, random.integers(sound.size))


@lru_cache(maxsize=1)
def _noise_files(source: Path) -> list[Path]:
    if not source.exists():
        raise InputError(f"condition: noise={source} does not exist. Check the path.")
    return sorted(audio_in(source)) if source.is_dir() else [source]


def _through_mp3(blocks: Iterable[Samples], kilobits: int, rate: int) -> Iterator[Samples]:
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
