"""Whether a segmenter keeps to the interface, whatever audio it is given."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

import numpy as np

from breathbench.audio.reading import read_audio
from breathbench.core.errors import InputError, PluginError
from breathbench.core.messages import counted, progress
from breathbench.core.samples import Samples
from breathbench.core.segmenter import Segmenter
from breathbench.dataset.dataset import TRAIN
from breathbench.dataset.loading import load_dataset
from breathbench.execution import in_worker
from breathbench.execution.jobs import Job
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import open_pool
from breathbench.execution.prediction import Prediction
from breathbench.execution.selection import Selection
from breathbench.execution.sweeping import predict_in_stages
from breathbench.files.guard import OutputFolder
from breathbench.plugins.worker import Worker, WorkerError
from breathbench.reports.tables import Table
from breathbench.workflows.train import TrainingData, fit

_TIMEOUT = 120.0
_ODD_BLOCK = 4099
# After a failure of one of these, the other checks would fail too, and blame the wrong cause.
_TRAINING, _LOADING, _TWICE = "training on the demo", "loading", "same output twice"


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of one segmenter."""

    segmenter: str
    check: str
    passed: bool
    detail: str = ""


def conform(*segmenters: str | Segmenter, **keywords: Unpack[ExecutionOptions]) -> list[Finding]:
    """Check that segmenters give valid segments for awkward audio, and the same output each time.

    By default it checks those in the `plugins` files, or else all that are installed. A crash is a
    finding too, and so is a call that takes over `timeout` seconds, here 120 by default.
    """
    timeout = keywords["timeout"] = keywords.get("timeout") or _TIMEOUT
    with open_pool(keywords) as pool:
        selection = Selection(pool, training=True)
        offered = [n for n, found in selection.registry.segmenters.items() if found.plugin.file]
        default = offered if selection.registry.files else None
        if not (jobs := selection.jobs(segmenters or default)):
            raise InputError("The plugin files offer no segmenter. See `breathbench new-plugin`.")
        return [found for job in progress(jobs, "Checking") for found in _findings(job, timeout)]


def assert_conforms(*segmenters: str | Segmenter, **keywords: Unpack[ExecutionOptions]) -> None:
    """`conform` for pytest: a failed check is an AssertionError that holds the findings."""
    __tracebackhide__ = True
    findings = conform(*segmenters, **keywords)
    if not all(finding.passed for finding in findings):
        raise AssertionError(format_findings(findings))


def format_findings(findings: Sequence[Finding]) -> str:
    tables = []
    for name in dict.fromkeys(finding.segmenter for finding in findings):
        own = [finding for finding in findings if finding.segmenter == name]
        failed = [finding for finding in own if not finding.passed]
        table = Table(
            f"{name} {'does not conform' if failed else 'conforms'} (on synthetic audio)",
            ["check", "result", "found"],
            [[f.check, "ok", f.detail] if f.passed else [f.check, "FAILED", ""] for f in own],
            [f"{finding.check}: {finding.detail}" for finding in failed],
            text_columns=3,
        )
        tables.append(table.render("table"))
    return "\n\n".join(tables) + "\n"


def _findings(job: Job, timeout: float) -> Iterator[Finding]:
    if job.error:
        yield Finding(job.name, "weights" if job.files else "importing", False, job.error)
        return
    with TemporaryDirectory() as folder, closing(Worker(timeout)) as worker:
        for name, check in _Trial(job, worker).checks(Path(folder)):
            try:
                yield Finding(job.name, name, True, check() or "")
            except InputError as error:
                if isinstance(error, OSError):  # the disk's fault, not the plugin's
                    raise
                yield Finding(job.name, name, False, str(error))
                if name in (_TRAINING, _LOADING, _TWICE) or isinstance(error, WorkerError):
                    return


class _Trial:
    """The checks of one segmenter. Each raises if it fails, and may return what it found."""

    def __init__(self, job: Job, worker: Worker) -> None:
        self._job, self._worker, self._signals = job, worker, _signals(job.sample_rate)
        self._first: dict[str, Prediction] = {}
        # `run` seeds the global generators alike each time, which would hide their use.
        self._seeds = count()

    def checks(self, folder: Path) -> Iterator[tuple[str, Callable[[], str | None]]]:
        """In order, since later ones compare with the first output."""
        if self._job.trainable and not self._job.model:
            yield _TRAINING, partial(self._train, folder)
        yield _LOADING, self._load
        for signal in self._signals:
            yield signal, partial(self._valid, signal)
        advice = "Seed a generator of your own in segment(), and keep no state between calls."
        yield _TWICE, partial(self._same, advice)
        advice = "Where the blocks are cut must not matter to segment_blocks()."
        yield "same output in blocks", partial(self._same, advice, block=_ODD_BLOCK)
        if self._job.decision_parameters:
            advice = "Pass all that decide() needs from the audio in the frames."
            yield "same output in two stages", partial(self._same, advice, staged=True)
        yield "same output in a new process", self._same_after_restart

    def _train(self, folder: Path) -> None:
        demo = TrainingData(load_dataset("demo").split(TRAIN))
        fit(self._worker, self._job, demo, OutputFolder(folder), self._job.device)
        self._job = replace(self._job, given=self._job.given | {"model": folder})

    def _load(self) -> None:
        job = replace(self._job, seed=next(self._seeds))
        self._worker.call(in_worker.load, job, timeout=self._worker.timeout)

    def _valid(self, signal: str) -> str:
        self._first[signal] = found = self._segment(signal)
        if found.error:
            raise PluginError(found.error)
        return counted(len(found.segments), "segment")

    def _same(self, advice: str, block: int | None = None, staged: bool = False) -> None:
        for signal in ("noise", "speech"):
            first, again = self._first[signal], self._segment(signal, block, staged)
            if error := first.error or again.error:
                raise PluginError(f"on {signal}: {error}")
            for old, new in zip_longest(first.segments, again.segments):
                if old != new:
                    before, after = (tuple(s) if s else "nothing" for s in (old, new))
                    raise PluginError(f"on {signal}, {before} became {after}. {advice}")

    def _same_after_restart(self) -> None:
        self._worker.kill()
        self._load()
        self._same("Look for randomness in load(), or for the order of a set.")

    def _segment(self, signal: str, block: int | None = None, staged: bool = False) -> Prediction:
        samples, seed = self._signals[signal], next(self._seeds)
        blocks = np.split(samples, range(block, samples.size, block)) if block else [samples]
        call = partial(self._worker.call, timeout=self._worker.timeout)
        try:
            if staged:
                return call(predict_in_stages, self._job, blocks)
            return call(in_worker.predict_blocks, self._job.key, blocks, seed)
        except WorkerError:  # the loaded segmenter is gone, so no further check can run
            raise
        except InputError as error:
            return Prediction(error=str(error))


def _signals(rate: int) -> dict[str, Samples]:
    """The synthetic audio to cope with. The lengths are odd, to leave a last frame unfilled."""
    speech = read_audio(load_dataset("demo").recordings[0].audio, rate)
    noise = (0.05 * np.random.default_rng(0).standard_normal(2 * rate + 1)).astype(np.float32)
    return {
        "speech": speech,
        "silence": np.zeros_like(noise),
        "noise": noise,
        "very quiet speech": speech[: 3 * rate + 1] * np.float32(1e-4),
        "clipped speech": np.clip(100 * speech[: 3 * rate + 1], -1, 1),
        "one sample": noise[:1],
        "10 ms": noise[: rate // 100 + 1],
        "200 ms": noise[: rate // 5 + 1],
        "5 minutes": np.resize(speech, 300 * rate + 1),
    }
