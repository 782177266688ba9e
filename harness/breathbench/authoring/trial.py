"""Putting one segmenter through the conformance checks."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from breathbench.authoring.signals import NOISE, SIGNALS, SPEECH
from breathbench.core.errors import InputError
from breathbench.core.messages import counted
from breathbench.dataset.loading import load_dataset
from breathbench.dataset.model import TRAIN
from breathbench.execution import in_worker
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import Prediction
from breathbench.execution.sweeping import predict_in_stages
from breathbench.files.guard import OutputFolder
from breathbench.plugins.worker import Worker, WorkerError
from breathbench.workflows.train import TrainingData, fit

_ODD_BLOCK = 4099
_RANDOM_OR_STATE = "Seed a generator of your own in segment(), and keep no state between calls."
_BLOCKS = "Where the blocks are cut must not matter to segment_blocks()."
_IN_STAGES = "same output in two stages"
_STAGES = "Pass all that decide() needs from the audio in the frames."
_PROCESS = "Look for randomness in load(), or for the order of a set."


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of one segmenter."""

    segmenter: str
    check: str
    passed: bool
    detail: str = ""


class Trial:
    """The checks of one segmenter, in order. Later ones compare with the output of the first."""

    def __init__(self, job: Job, timeout: float) -> None:
        self._job, self._timeout = job, timeout
        self._check = ""
        self._first: dict[str, Prediction] = {}
        # `run` seeds the global generators alike each time, which would hide their use.
        self._seeds = count()

    def run(self) -> Iterator[Finding]:
        """A segmenter that needs a model and has none is first trained on the demo."""
        if self._job.error:
            self._check = "weights" if self._job.files else "importing"
            yield self._finding(False, self._job.error)
            return
        try:
            with TemporaryDirectory() as folder:
                with closing(Worker(self._timeout)) as worker:
                    if self._job.trainable and not self._job.model:
                        yield self._train(worker, Path(folder))
                    yield from self._validity(worker)
                    yield (twice := self._same(worker, "same output twice", _RANDOM_OR_STATE))
                    if not twice.passed:  # the others would fail too, and blame the wrong cause
                        return
                    yield self._same(worker, "same output in blocks", _BLOCKS, _ODD_BLOCK)
                    if self._job.decision_parameters:
                        yield self._same(worker, _IN_STAGES, _STAGES)
                with closing(Worker()) as worker:
                    self._check = "same output in a new process"
                    self._load(worker)
                    yield self._same(worker, self._check, _PROCESS)
        except InputError as error:
            if isinstance(error, OSError):  # the disk's fault, not the plugin's
                raise
            yield self._finding(False, str(error))

    def _train(self, worker: Worker, folder: Path) -> Finding:
        self._check = "training on the demo"
        demo = TrainingData(load_dataset("demo").split(TRAIN))
        fit(worker, self._job, demo, OutputFolder(folder), self._job.device)
        self._job = replace(self._job, given=self._job.given | {"model": folder})
        return self._finding(True)

    def _validity(self, worker: Worker) -> Iterator[Finding]:
        self._check = "loading"
        self._load(worker)
        yield self._finding(True)
        for name in SIGNALS:
            self._check = name
            self._first[name] = found = self._segment(worker, name)
            detail = found.error or counted(len(found.segments), "segment")
            yield self._finding(not found.error, detail)

    def _same(self, worker: Worker, check: str, advice: str, block: int | None = None) -> Finding:
        self._check = check
        for name in (NOISE, SPEECH):
            first, again = self._first[name], self._segment(worker, name, block)
            if error := first.error or again.error:
                return self._finding(False, f"on {name}: {error}")
            for old, new in zip_longest(first.segments, again.segments):
                if old != new:
                    before, after = (tuple(s) if s else "nothing" for s in (old, new))
                    return self._finding(False, f"on {name}, {before} became {after}. {advice}")
        return self._finding(True)

    def _load(self, worker: Worker) -> None:
        job = replace(self._job, seed=next(self._seeds))
        worker.call(in_worker.load, job, timeout=self._timeout)

    def _segment(self, worker: Worker, signal: str, block: int | None = None) -> Prediction:
        samples = SIGNALS[signal](self._job.sample_rate)
        blocks = np.split(samples, range(block, samples.size, block)) if block else [samples]
        arguments = self._job.key, blocks, next(self._seeds)
        try:
            if self._check == _IN_STAGES:
                return worker.call(predict_in_stages, self._job, blocks, timeout=self._timeout)
            return worker.call(in_worker.predict_blocks, *arguments, timeout=self._timeout)
        except WorkerError:  # the loaded segmenter is gone, so no further check can run
            raise
        except InputError as error:
            return Prediction(error=str(error))

    def _finding(self, passed: bool, detail: str = "") -> Finding:
        return Finding(self._job.name, self._check, passed, detail)
