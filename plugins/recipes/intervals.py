"""Breath event F1 with intervals, from a table of counts."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import breathbench

COUNTS = ["pairs", "reference_events", "predicted_events"]

_RESAMPLES = 10_000


def breaths_by_speaker(result: breathbench.Result) -> pd.DataFrame:
    """The breath `COUNTS` for each segmenter and speaker."""
    counts = result.counts[result.counts["label"] == breathbench.BREATH]
    counts = counts.merge(result.recordings[["recording", "speaker"]])
    return counts.groupby(["segmenter", "speaker"], sort=False)[COUNTS].sum()


def f1(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The last axis holds the `COUNTS`."""
    return np.asarray(2 * counts[..., 0] / counts[..., 1:].sum(axis=-1))


def resampled_f1(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The mean over seeds, with both seeds and speakers drawn anew: the axes of `counts`.

    The draws are the same in every call, so the difference of two calls is paired.
    """
    random = np.random.default_rng(0)
    seeds, speakers = (
        random.multinomial(size, np.full(size, 1 / size), _RESAMPLES) for size in counts.shape[:2]
    )
    return np.asarray(np.average(f1(np.einsum("rp,spc->rsc", speakers, counts)), 1, seeds))


def interval(draws: NDArray[np.float64]) -> str:
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return f"{low:.3f} to {high:.3f}"
