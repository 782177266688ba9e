"""Loading, predicting and fitting, as a worker does them.

Commands import this module to name its functions, so numpy and the decoder are imported late.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from breathbench.audio import Channel
from breathbench.core.errors import InputError
from breathbench.core.requirements import require
from breathbench.core.segmenter import Segmenter, TrainableSegmenter, Training
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import Prediction, apply
from breathbench.files.storage import digest
from breathbench.plugins.loader import plugin_context

if TYPE_CHECKING:
    from breathbench.audio.conditions import Condition
    from breathbench.core.samples import Samples
    from breathbench.dataset.dataset import Recording

# Up to this many seconds, a recording is decoded once for all its work. Longer ones stream.
_HELD_SECONDS = 1800
_LOADED: dict[str, Segmenter] = {}


class Clip(NamedTuple):
    """All that a worker learns of a recording: never its reference."""

    id: str
    audio: Path
    fingerprint: str
    channel: Channel | None = None
    duration: float | None = None
    condition: Condition | None = None
    # Whether to keep the probabilities of all its frames.
    curves: bool = False

    @classmethod
    def of(cls, r: Recording, condition: Condition | None = None) -> Clip:
        return cls(r.id, r.audio, r.fingerprint, r.channel, r.duration, condition, curves=True)


def load(job: Job) -> None:
    """Load a segmenter for later calls."""
    _LOADED[job.key] = loaded(job.build(), job)


def loaded(segmenter: Segmenter, job: Job) -> Segmenter:
    seed_generators(job.seed)
    with plugin_context(type(segmenter)):
        segmenter.load(job.device)
    return segmenter


def predict(key: str, clip: Clip, seed: int) -> Prediction:
    """The prediction of the job with this key, which is loaded."""
    rate = _LOADED[key].sample_rate
    blocks = blocks_of(clip, rate, seed)
    if isinstance(blocks, list):
        return predict_blocks(key, blocks, seed, clip.duration, clip.curves)
    from breathbench.audio.snr import NoiseMeter

    meter = NoiseMeter(rate)
    found = predict_blocks(key, meter.passing(blocks), seed, clip.duration, clip.curves)
    return replace(found, snr_db=meter.snr_db)


def blocks_of(clip: Clip, rate: int, seed: int) -> Iterable[Samples]:
    """A stream, or a list of one block."""
    if clip.duration is None or clip.duration > _HELD_SECONDS:
        from breathbench.audio.reading import stream_audio

        read = partial(stream_audio, clip.audio, rate, channel=clip.channel)
        return _degraded(read, clip, rate, seed)
    return [_held(clip, rate, seed).copy()]  # one segmenter's changes must not reach the next


def predict_blocks(
    key: str,
    blocks: Iterable[Samples],
    seed: int,
    duration: float | None = None,
    curves: bool = False,
) -> Prediction:
    seed_generators(seed)  # for each recording, so that the order of the work cannot matter
    return apply(_LOADED[key], blocks, duration, curves)


def fit(job: Job, training: Training, folder: Path) -> None:
    segmenter = cast(TrainableSegmenter, job.build())
    checked_device(training.device)  # it imports torch for a GPU, which is then seeded too
    seed_generators(training.seed)
    with plugin_context(type(segmenter)):
        segmenter.fit(training, folder)


def checked_device(device: str | None) -> str:
    """A device that works here. None takes a GPU if there is one."""
    if device == "cpu":
        return device
    if device is None and not find_spec("torch"):
        return "cpu"
    require(f"--device {device}", ["torch"])
    import torch

    if device is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0][:120]
        raise InputError(
            f"Device {device!r} cannot be used ({reason}). Try --device cpu."
        ) from None
    return device


def seed_generators(seed: int) -> None:
    import numpy as np

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - for plugins that use the global generator
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@lru_cache(maxsize=2)
def _decoded(clip: Clip, rate: int) -> Samples:
    from breathbench.audio.reading import read_audio

    return read_audio(clip.audio, rate, channel=clip.channel)


@lru_cache(maxsize=2)
def _held(clip: Clip, rate: int, seed: int) -> Samples:
    import numpy as np

    samples = _decoded(clip._replace(condition=None), rate)
    if not clip.condition:
        return samples
    return np.concatenate([samples[:0], *_degraded(lambda: [samples], clip, rate, seed)])


def _degraded(
    read: Callable[[], Iterable[Samples]], clip: Clip, rate: int, seed: int
) -> Iterable[Samples]:
    if not clip.condition:
        return read()
    from breathbench.audio.conditions import degrade_blocks

    own_seed = int(digest(seed, clip.fingerprint), 16)
    return degrade_blocks(read, clip.condition, sample_rate=rate, seed=own_seed)
