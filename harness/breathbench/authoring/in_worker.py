"""The parts of the conformance check that run plugin code, inside a worker."""

from pathlib import Path

import numpy as np

from breathbench.audio import Samples
from breathbench.core.errors import explain
from breathbench.core.segmenter import Segmenter
from breathbench.dataset.model import Dataset
from breathbench.execution.in_worker import seed_everything
from breathbench.execution.jobs import Job
from breathbench.execution.prediction import Prediction, apply
from breathbench.plugins.registry import plugin_context
from breathbench.workflows.train import train

_LOADED: dict[str, Segmenter] = {}


def learn(job: Job, dataset: Dataset, folder: Path) -> str | None:
    """Train the segmenter, or say why not."""
    try:
        train(dataset, job.segmenter(), out=folder, device=job.device)
    except BaseException as error:
        return explain(error)
    return None


def load(job: Job, seed: int) -> str | None:
    """Load the segmenter for later calls, or say why not."""
    try:
        seed_everything(seed)
        _LOADED[job.key] = segmenter = job.segmenter()
        with plugin_context(type(segmenter)):
            segmenter.load(job.device)
    except BaseException as error:
        return explain(error)
    return None


def segment(job: Job, samples: Samples, seed: int, block: int) -> Prediction:
    """The prediction for samples that arrive `block` at a time."""
    try:
        seed_everything(seed)
        return apply(_LOADED[job.key], np.split(samples, range(block, samples.size, block)), None)
    except BaseException as error:
        return Prediction(error=explain(error))
