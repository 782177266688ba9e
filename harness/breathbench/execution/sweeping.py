"""One recording under many settings: a worker analyses it once, and decides for each."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias, cast

from breathbench.core.errors import InputError, PluginError, explain
from breathbench.core.parameters import values_of
from breathbench.core.segmenter import Segmenter, TwoStageSegmenter
from breathbench.core.segments import Segment, Segmentation
from breathbench.execution.analysis import Analysis
from breathbench.execution.candidates import Setting
from breathbench.execution.in_worker import Clip, blocks_of, loaded, seed_generators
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
from breathbench.plugins.worker import Worker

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
    """All that is to be tried on one recording, in one round of tuning."""

    round: int
    clip: Clip
    sweeps: Sequence[Sweep]


class _Loaded(NamedTuple):
    key: str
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
            timeout = worker.allowance(len(sweep.settings))
            outcomes.append(worker.call(_sweep, sweep, batch.clip, timeout=timeout))
        except InputError as error:
            outcomes.append([str(error)] * len(sweep.settings))
    return outcomes


def predict_swept(job: Job, clip: Clip) -> Prediction:
    """In a worker: the whole prediction of a recording whose frames this run has stored."""
    analysis, began = _analysis(job, clip, reuse=True), time.perf_counter()
    output = _decided(job, analysis)
    seconds = analysis.seconds + time.perf_counter() - began
    return checked(output, cast(float, clip.duration), seconds, clip.curves)


def predict_in_stages(job: Job, blocks: "Iterable[Samples]") -> Prediction:
    """In a worker: as tuning does it, for `conform`."""
    analysis = _analysed(job, blocks)
    duration = analysis.samples / job.sample_rate
    return checked(_decided(job, analysis), duration, analysis.seconds, curves=True)


def _sweep(sweep: Sweep, clip: Clip) -> list[Outcome]:
    job = sweep.job
    if not job.decision_parameters:
        segmenter, blocks = _loaded(job).segmenter, blocks_of(clip, job.sample_rate, job.seed)
        seed_generators(job.seed)
        return [apply(segmenter, blocks, clip.duration).segments]
    analysis, outcomes = _analysis(job, clip, sweep.reuse), list[Outcome]()
    for setting in sweep.settings:
        try:
            output = _decided(replace(job, tuned=setting), analysis)
            outcomes.append(checked_segments(output, cast(float, clip.duration)))
        except Exception as error:  # it may fail only at an end of a range
            outcomes.append(explain(error))
    return outcomes


def _analysis(job: Job, clip: Clip, reuse: bool) -> Analysis:
    name = digest(job.frames and job.frames.name, job.frames_key, clip.fingerprint, clip.channel)
    file = job.frames and job.frames.with_name(name)
    if not (analysis := Analysis.fetch(file) if file and reuse else None):
        analysis = _analysed(job, blocks_of(clip, job.sample_rate, job.seed))
        if file:
            analysis.store(file)
    return analysis


def _analysed(job: Job, blocks: "Iterable[Samples]") -> Analysis:
    segmenter = cast(TwoStageSegmenter, _loaded(job).segmenter)
    seed_generators(job.seed)
    with plugin_context(type(segmenter)):
        return Analysis.of(*timed(segmenter.analyse, blocks))


def _decided(job: Job, analysis: Analysis) -> Segmentation:
    state, segmenter = _loaded(job).state, cast(TwoStageSegmenter, job.build())
    vars(segmenter).update(state)
    with plugin_context(type(segmenter)):
        return listed(segmenter.decide(analysis.frames(), analysis.samples / job.sample_rate))


def _loaded(job: Job) -> _Loaded:
    slot = job.name, job.model
    if slot not in _LOADED or _LOADED[slot].key != job.frames_key:
        _LOADED.pop(slot, None)
        segmenter = loaded(_without(job.decision_parameters, job.build()), job)
        _LOADED[slot] = _Loaded(job.frames_key, segmenter, dict(vars(segmenter)))
    return _LOADED[slot]


def _without(hidden: frozenset[str], segmenter: Segmenter) -> Segmenter:
    """A copy to analyse with, which has none of these parameters, nor anything made from one."""
    if not hidden:
        return segmenter
    traps = {name: property(partial(_refuse, name), partial(_refuse, name)) for name in hidden}
    copy: Segmenter = object.__new__(type(type(segmenter).__name__, (type(segmenter),), traps))
    vars(copy).update({k: v for k, v in values_of(segmenter).items() if k not in hidden})
    return copy


def _refuse(name: str, *_: object) -> NoReturn:
    raise PluginError(
        f"uses {name} in load() or analyse(). Declare it with parameter(..., analysis=True)"
    )
