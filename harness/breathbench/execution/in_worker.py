"""The functions that run inside a worker. Whatever plugin code raises comes back as words."""

import os
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from breathbench.audio import Samples, read_audio, stream_audio
from breathbench.audio.conditions import Condition, degrade
from breathbench.core.errors import InputError, PluginError, explain
from breathbench.core.segmenter import Segmenter
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import Prediction, apply
from breathbench.execution.reads import Reads
from breathbench.files.storage import digest
from breathbench.plugins.registry import Plugin, load_plugin, module_of, plugin_context

# Up to this many seconds, a recording is decoded once for all segmenters. Longer ones stream.
_HELD_SECONDS = 1800
_LOADED: dict[str, Segmenter] = {}
# By the module of a segmenter's class, which reads its files only when it is first imported.
_READS: dict[str, Reads] = defaultdict(Reads)


@dataclass(frozen=True)
class Clip:
    """All that a worker learns of a recording: never its reference."""

    audio: Path
    fingerprint: str
    duration: float | None = None
    condition: Condition | None = None


def try_import(plugin: Plugin) -> str | None:
    """Import a plugin, or say why not."""
    reads = Reads()
    try:
        with reads.watch():
            segmenters, _ = load_plugin(plugin)
    except BaseException as error:
        return explain(error)
    _READS.update(dict.fromkeys(map(module_of, segmenters), reads))
    return None


def load(job: Job) -> str | None:
    """Load a segmenter for later calls, or say why not."""
    try:
        os.chdir(job.folder)
        with _READS[job.module].watch():
            segmenter = job.segmenter()
            seed_everything(job.seed)
            with plugin_context(type(segmenter)):
                segmenter.load(job.device)
    except BaseException as error:
        return explain(error)
    _LOADED[job.key] = segmenter
    return None


def predict(job: Job, clip: Clip) -> Prediction:
    segmenter, reads = _LOADED[job.key], _READS[job.module]
    try:
        blocks = _blocks(clip, segmenter.sample_rate, job.seed)
        # For each recording, so that the order of the work cannot matter.
        seed_everything(job.seed)
        with reads.watch():
            prediction = apply(segmenter, blocks, clip.duration)
        return replace(prediction, reads=reads.digests(besides=[clip.audio]))
    except BaseException as error:
        bad_input = isinstance(error, InputError) and not isinstance(error, PluginError)
        return Prediction(error=explain(error), bad_input=bad_input)


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - for plugins that use the global generator
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _blocks(clip: Clip, sample_rate: int, seed: int) -> Iterator[Samples]:
    if clip.condition or (clip.duration is not None and clip.duration <= _HELD_SECONDS):
        # A copy, since one segmenter's changes must not reach the next.
        return iter([_held(clip, sample_rate, seed).copy()])
    return stream_audio(clip.audio, sample_rate)


@lru_cache(maxsize=2)
def _held(clip: Clip, sample_rate: int, seed: int) -> Samples:
    samples = read_audio(clip.audio, sample_rate)
    if clip.condition:
        own_seed = int(digest(seed, clip.fingerprint), 16)
        return degrade(samples, clip.condition, sample_rate=sample_rate, seed=own_seed)
    return samples
