"""Speech synthesis: Piper voices from the `demo` extra, and the `flite` program."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from breathbench import SAMPLE_RATE, InputError, read_audio
from demo_generator.sound import Signal, amplitude, faded, unit_rms

_REPOSITORY = "rhasspy/piper-voices"
_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
_PIPER = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}


def speak(voice: str, text: str) -> Signal:
    """A phrase with an RMS of 1, cut to its sound. `voice` is like `piper-john` or `flite-slt`."""
    engine, name = voice.split("-")
    return unit_rms(trimmed({"piper": _piper, "flite": _flite}[engine](name, text)))


def trimmed(signal: Signal) -> Signal:
    """From the first to the last 5 ms that come within 30 dB of the phrase's RMS."""
    size = SAMPLE_RATE // 200
    power = signal[: len(signal) // size * size].reshape(-1, size).var(axis=1)
    sounding = np.flatnonzero(power >= power.mean() * amplitude(-30) ** 2)
    return faded(signal[sounding[0] * size : (sounding[-1] + 1) * size], 0.003)


def _flite(name: str, text: str) -> Signal:
    if shutil.which("flite") is None:
        raise InputError("The demo's generator needs the flite program: apt install flite")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "phrase.wav"
        subprocess.run(["flite", "-voice", name, "-t", text, "-o", file], check=True)
        return read_audio(file).astype(np.float64)


def _piper(name: str, text: str) -> Signal:
    voice, settings = _piper_voice(name)
    samples = np.concatenate([part.audio_float_array for part in voice.synthesize(text, settings)])
    return np.asarray(soxr.resample(samples, voice.config.sample_rate, SAMPLE_RATE), np.float64)


@cache
def _piper_voice(name: str) -> tuple[Any, Any]:
    from huggingface_hub import hf_hub_download

    try:
        from piper import PiperVoice, SynthesisConfig
    except ImportError as error:
        raise InputError('To generate the demo, run: pip install ".[demo]"') from error
    model, config = (
        hf_hub_download(_REPOSITORY, _PIPER[name] + suffix, revision=_REVISION)
        for suffix in ("", ".json")
    )
    # Without its noise, which no seed of ours controls, a voice says a phrase the same each time.
    return PiperVoice.load(model, config), SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)
