"""Worse recording conditions, applied to audio without moving anything in time."""

import io
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from breathbench.audio import SAMPLE_RATE, Samples, read_audio
from breathbench.audio.discovery import audio_in
from breathbench.core.errors import InputError, unknown
from breathbench.core.parameters import parameter, parameters_of, values_of
from breathbench.core.spec import parse_spec
from breathbench.files.storage import digest, file_digest

# What `run --robustness` tries, beside the clean audio.
STANDARD = (
    *("gain=-30", "gain=20", "mp3=32", "rate=8000"),
    *("snr=30", "snr=20", "snr=10", "reverb=0.3", "reverb=0.6"),
)


@dataclass(frozen=True)
class Condition:
    """Changes to a recording. They apply in this order, from the room to the file."""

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
        noise = [file_digest(file) for file in _noise_files(self.noise)] if self.noise else None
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
    """The samples under a condition: as many as before, and the same for the same seed."""
    if not samples.size:
        return samples
    random, count = np.random.default_rng(seed), samples.size
    if condition.reverb:
        samples = _reverberate(samples, condition.reverb, sample_rate, random)
    if condition.snr is not None:
        noise = _noise(condition.noise, count, sample_rate, random)
        samples = samples + noise * (_rms(samples) / _rms(noise) / 10 ** (condition.snr / 20))
    if condition.rate:
        import soxr

        narrow = soxr.resample(samples, sample_rate, condition.rate)
        samples = soxr.resample(narrow, condition.rate, sample_rate)
    if condition.gain is not None:
        samples = np.clip(samples * 10 ** (condition.gain / 20), -1, 1)
    if condition.mp3:
        samples = _through_mp3(samples, condition.mp3, sample_rate)
    return np.pad(samples[:count], (0, max(0, count - samples.size))).astype(np.float32)


def _rms(samples: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=float)))) or 1e-20


def _reverberate(
    samples: Samples, seconds: float, rate: int, random: np.random.Generator
) -> Samples:
    """The direct sound, and a tail of noise, 6 dB weaker, that falls 60 dB in `seconds`."""
    from scipy.signal import oaconvolve

    length = int(seconds * rate)
    response = random.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response[: rate // 200] = 0  # the first reflection takes 5 ms
    response *= 0.5 / np.linalg.norm(response)
    response[0] = 1
    wet: Samples = oaconvolve(samples, response.astype(np.float32))[: samples.size]
    return wet * np.float32(_rms(samples) / _rms(wet))


def _noise(source: Path | None, count: int, rate: int, random: np.random.Generator) -> Samples:
    if source is None:
        length = 60 * rate
        spectrum = np.fft.rfft(random.standard_normal(length))
        # Level under 50 Hz, or rumble that no microphone passes would take the power.
        spectrum /= np.sqrt(np.maximum(np.fft.rfftfreq(length, 1 / rate), 50))
        return np.resize(np.fft.irfft(spectrum).astype(np.float32), count)
    files = _noise_files(source)
    sound = read_audio(file := files[random.integers(len(files))], rate)
    if not sound.any():
        raise InputError(f"{file} is silent, so it cannot serve as noise. Remove it.")
    return np.resize(np.roll(sound, random.integers(sound.size)), count)


@lru_cache(maxsize=1)
def _noise_files(source: Path) -> list[Path]:
    return sorted(audio_in(source)) if source.is_dir() else [source]


def _through_mp3(samples: Samples, kilobits: int, rate: int) -> Samples:
    import av

    # The file's header tells the decoder how much of the start is the encoder's delay.
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("mp3", rate=rate, layout="mono", bit_rate=1000 * kilobits)
        padded = np.pad(samples, (0, rate // 4)).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(padded[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with av.open(file, "r") as decoded:
        return np.concatenate(
            [f.to_ndarray()[0] for f in decoded.decode(audio=0)], dtype=np.float32
        )
