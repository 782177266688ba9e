"""Worse recording conditions, applied to audio without moving anything in time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from breathbench.audio import SAMPLE_RATE, effects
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
            if not self.noise.exists():
                raise InputError(f"condition: noise={self.noise} does not exist. Check the path.")
            object.__setattr__(self, "noise", self.noise.absolute())

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """From `key=value,key=value`, such as `snr=20,reverb=0.3`."""
        values = parse_spec(f"condition:{text}")[1] if "=" in text else {text: ""}
        for key in values.keys() - parameters_of(cls).keys():
            raise unknown("condition", key, [f"{field.name}=VALUE" for field in fields(cls)])
        return cls(**values)  # type: ignore[arg-type]

    @cached_property
    def fingerprint(self) -> str:
        noise = (
            [file_digest(file) for file in effects.noise_files(self.noise)] if self.noise else None
        )
        return digest(values_of(self) | {"noise": noise})

    def __str__(self) -> str:
        return ",".join(
            f"{name}={value.name}" if isinstance(value, Path) else f"{name}={value:g}"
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
    sound = effects.Sound(lambda: effects.chunks(read()))
    if not (count := sound.count):
        return
    room = int((condition.reverb or 0) * sample_rate)
    if room:
        sound = effects.reverberated(sound, seed, room, sample_rate)
    blocks: Iterable[Samples] = sound
    if condition.snr is not None:
        if condition.noise:
            noise = effects.recorded_noise(condition.noise, seed, room, sample_rate)
        else:
            noise = effects.pink_noise(seed, room, sample_rate)
        blocks = effects.with_noise(sound, noise, condition.snr)
    if condition.rate:
        narrow = effects.resampled(blocks, sample_rate, condition.rate)
        blocks = effects.resampled(narrow, condition.rate, sample_rate)
    if condition.gain is not None:
        gain = 10 ** (condition.gain / 20)
        blocks = (np.clip(block * gain, -1, 1) for block in blocks)
    if condition.mp3:
        blocks = effects.through_mp3(blocks, condition.mp3, sample_rate)
    for block in blocks:
        if (kept := block[:count]).size:
            count -= kept.size
            yield kept.astype(np.float32)
    if count:
        yield np.zeros(count, np.float32)
