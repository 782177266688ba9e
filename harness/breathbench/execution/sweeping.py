"""One recording under many settings: a worker analyses it once, and decides for each."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

from breathbench.core.errors import InputError, PluginError, explain
from breathbench.core.segmenter import Segmenter, TwoStageSegmenter
from breathbench.core.segments import Segment, Segmentation
from breathbench.core.stages import analyser
from breathbench.execution.analysis import Analysis
from breathbench.execution.candidates import Setting
from breathbench.execution.in_worker import Clip, blocks_of, seed_generators
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import (
    Prediction,
    apply,
    checked,
    checked_segments,
    listed,
    timed,
)
from breathbench.files.storage import digest
from breathbench.plugins.loader import plugin_context
from breathbench.plugins.worker import LOADING_SECONDS, Worker

if TYPE_CHECKING:
    from breathbench.core.samples import Samples

# A setting's segments, or why it failed.
Outcome: TypeAlias = list[Segment] | str


class Sweep(NamedTuple):
    """Settings that differ only in decision parameters, and the job that analyses for them."""

    job: Job
    settings: Sequence[Setting]
    # Whether frames from an earlier run will do.
    reuse: bool


class Batch(NamedTuple):
    """All that is to be tried on one recording. `key` is the caller's."""

    key: tuple[int, str]
    clip: Clip
    sweeps: Sequence[Sweep]


class _Loaded(NamedTuple):
    key: str
    cls: type[Segmenter]
    segmenter: Segmenter
    # Its attributes before it heard any audio.
    state: dict[str, Any]


# One for each segmenter and model: fifty settings must not hold fifty networks.
_LOADED: dict[tuple[str, Path | None], _Loaded] = {}


def sweep_each(worker: Worker, batch: Batch) -> list[list[Outcome]]:
    outcomes: list[list[Outcome]] = []
    for sweep in batch.sweeps:
        try:
            if sweep.job.error:
                raise PluginError(sweep.job.error)
            outcomes.append(_call(worker, _sweep, sweep, batch.clip))
        except InputError as error:
            outcomes.append([str(error)] * len(sweep.settings))
    return outcomes


def predict_swept(worker: Worker, job: Job, clip: Clip) -> Prediction:
    """The whole prediction of a recording whose frames this run has stored."""
    return cast(Prediction, _call(worker, _predict, Sweep(job, [job.tuned], True), clip))


def predict_in_stages(job: Job, blocks: "Iterable[Samples]") -> Prediction:
    """In a worker: as tuning does it, for `conform`."""
    analysis = _analysed(job, blocks)
    duration = analysis.samples / job.sample_rate
    return checked(_decided(job, analysis), duration, analysis.seconds, curves=True)


def _call(worker: Worker, function: Callable[..., Any], sweep: Sweep, clip: Clip) -> Any:
    timeout = worker.timeout and worker.timeout * len(sweep.settings) + LOADING_SECONDS
    return worker.call(function, sweep, clip, timeout=timeout)


def _sweep(sweep: Sweep, clip: Clip) -> list[Outcome]:
    job = sweep.job
    if not job.decision_parameters:
        segmenter = _loaded(job).segmenter
        seed_generators(job.seed)
        return [
            apply(segmenter, blocks_of(clip, job.sample_rate, job.seed), clip.duration).segments
        ]
    analysis, outcomes = _analysis(sweep, clip), list[Outcome]()
    for setting in sweep.settings:
        try:
            output = _decided(replace(job, tuned=setting), analysis)
            outcomes.append(checked_segments(output, cast(float, clip.duration)))
        except Exception as error:  # it may fail only at an end of a range
            outcomes.append(explain(error))
    return outcomes


def _predict(sweep: Sweep, clip: Clip) -> Prediction:
    analysis = _analysis(sweep, clip)
    output, _, seconds = timed(lambda _: _decided(sweep.job, analysis), ())
    return checked(output, cast(float, clip.duration), analysis.seconds + seconds, clip.curves)


def _analysis(sweep: Sweep, clip: Clip) -> Analysis:
    job = sweep.job
    name = digest(job.frames and job.frames.name, job.frames_key, clip.fingerprint, clip.channel)
    file = job.frames and job.frames.with_name(name)
    if not (analysis := Analysis.fetch(file) if file and sweep.reuse else None):
        analysis = _analysed(job, blocks_of(clip, job.sample_rate, job.seed))
        if file:
            analysis.store(file)
    return analysis


def _analysed(job: Job, blocks: "Iterable[Samples]") -> Analysis:
    loaded = _loaded(job)
    seed_generators(job.seed)
    with plugin_context(loaded.cls):
        return Analysis.of(*timed(cast(TwoStageSegmenter, loaded.segmenter).analyse, blocks))


def _decided(job: Job, analysis: Analysis) -> Segmentation:
    loaded, segmenter = _loaded(job), cast(TwoStageSegmenter, job.build())
    vars(segmenter).update(loaded.state)
    with plugin_context(loaded.cls):
        return listed(segmenter.decide(analysis.frames(), analysis.samples / job.sample_rate))


def _loaded(job: Job) -> _Loaded:
    slot = job.name, job.model
    if slot not in _LOADED or _LOADED[slot].key != job.frames_key:
        _LOADED.pop(slot, None)
        os.chdir(job.folder)
        built = job.build()
        segmenter = analyser(built) if job.decision_parameters else built
        seed_generators(job.seed)
        with plugin_context(type(built)):
            segmenter.load(job.device)
        _LOADED[slot] = _Loaded(job.frames_key, type(built), segmenter, dict(vars(segmenter)))
    return _LOADED[slot]
