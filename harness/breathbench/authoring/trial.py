"""Putting one segmenter through the conformance checks."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, zip_longest
from pathlib import Path
from typing import Any, TypeVar

from breathbench.audio import Samples
from breathbench.authoring import in_worker
from breathbench.authoring.signals import NOISE, SIGNALS, SPEECH
from breathbench.dataset.loading import load_dataset
from breathbench.dataset.model import TRAIN
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import Prediction
from breathbench.execution.workers import Worker, WorkerError

T = TypeVar("T")

_ODD_BLOCK = 4099
_RANDOM_OR_STATE = "Seed a generator of your own in segment(), and keep no state between calls."
_BLOCKS = "Where the blocks are cut must not matter to segment_blocks()."
_PROCESS = "Look for randomness in load(), or for the order of a set."


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of one segmenter."""

    segmenter: str
    check: str
    passed: bool
    detail: str = ""


class _Stopped(Exception):
    """No further check can run."""


class Trial:
    def __init__(self, name: str, job: Job, sample_rate: int, timeout: float | None) -> None:
        self._name, self._job, self._timeout = name, job, timeout
        self._signals = {name: make(sample_rate) for name, make in SIGNALS.items()}
        self._check = ""
        self._first: dict[str, Prediction] = {}
        # `run` seeds the global generators alike each time, which would hide their use.
        self._seeds = count()

    def run(self, untrained: Path | None) -> Iterator[Finding]:
        """`untrained` is a folder to train a model into first, for a segmenter that has none."""
        try:
            with closing(Worker()) as worker:
                if untrained:
                    self._check = "training on the demo"
                    demo = load_dataset("demo").split(TRAIN)
                    self._require(self._call(worker, in_worker.learn, demo, untrained))
                    yield self._finding(True)
                    parameters = self._job.parameters | {"model": untrained}
                    self._job = replace(self._job, parameters=parameters)
                yield from self._validity(worker)
                yield (twice := self._same(worker, "same output twice", _RANDOM_OR_STATE))
                if not twice.passed:  # the others would fail too, and blame the wrong cause
                    return
                yield self._same(worker, "same output in blocks", _BLOCKS, _ODD_BLOCK)
            with closing(Worker()) as worker:
                self._check = "same output in a new process"
                self._load(worker)
                yield self._same(worker, self._check, _PROCESS)
        except (WorkerError, _Stopped) as error:
            yield self._finding(False, str(error))

    def _validity(self, worker: Worker) -> Iterator[Finding]:
        self._check = "loading"
        self._load(worker)
        yield self._finding(True)
        for name, samples in self._signals.items():
            self._check = name
            self._first[name] = found = self._segment(worker, samples)
            number = len(found.segments)
            yield self._finding(
                not found.error, found.error or f"{number} segment{'s' * (number != 1)}"
            )

    def _same(self, worker: Worker, check: str, advice: str, block: int | None = None) -> Finding:
        self._check = check
        for name in (NOISE, SPEECH):
            first, again = self._first[name], self._segment(worker, self._signals[name], block)
            if error := first.error or again.error:
                return self._finding(False, f"on {name}: {error}")
            for old, new in zip_longest(first.segments, again.segments):
                if old != new:
                    before, after = (tuple(s) if s else "nothing" for s in (old, new))
                    return self._finding(False, f"on {name}, {before} became {after}. {advice}")
        return self._finding(True)

    def _load(self, worker: Worker) -> None:
        self._require(self._call(worker, in_worker.load, next(self._seeds)))

    def _segment(self, worker: Worker, samples: Samples, block: int | None = None) -> Prediction:
        seed = next(self._seeds)
        return self._call(worker, in_worker.segment, samples, seed, block or samples.size)

    def _call(self, worker: Worker, function: Callable[..., T], *arguments: Any) -> T:
        return worker.call(function, self._job, *arguments, timeout=self._timeout)

    def _finding(self, passed: bool, detail: str = "") -> Finding:
        return Finding(self._name, self._check, passed, detail)

    @staticmethod
    def _require(problem: str | None) -> None:
        if problem:
            raise _Stopped(problem)
