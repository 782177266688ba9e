"""A seeded bootstrap over speakers. Every segmenter gets the same draws, so they stay paired."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from breathbench.scoring.counts import Counts
from breathbench.scoring.events import Integers
from breathbench.scoring.metrics import Floats, Metric, divide
from breathbench.scoring.rule import Average
from breathbench.scoring.scores import defined_mean

RESAMPLES = 2000
_BLOCK = 250


@dataclass(frozen=True)
class Resampled:
    """One metric. Each array's first axes are segmenter and label."""

    metric: Metric
    value: Floats
    # The last axis is the resample.
    draws: Floats
    # How many equal speakers the ones that contribute are worth. NaN if fewer than two do.
    speakers: Floats
    # About how many events the value rests on.
    events: Floats


def resample(
    counts: Counts, speakers: Integers, metrics: Iterable[Metric], average: Average, seed: int
) -> Iterator[Resampled]:
    """`speakers` gives each recording's speaker a number."""
    metrics, pooled = list(metrics), average == "pooled"
    addends = dict(counts.columns) if pooled else {}
    for metric in [] if pooled else metrics:
        # A mean over recordings is one more ratio of sums: of the values, and of their number.
        values = metric.value(counts.columns)
        addends[metric.name] = np.nan_to_num(values)
        addends[f"{metric.name} defined"] = np.isfinite(values)
    order = np.argsort(speakers, kind="stable")
    firsts = np.unique(speakers[order], return_index=True)[1]
    stacked = np.stack(list(addends.values()), dtype=float)
    each = np.add.reduceat(stacked[..., order], firsts, axis=-1)
    by_speaker, total, drawn = (
        dict(zip(addends, sums, strict=True))
        for sums in (each, each.sum(axis=-1), drawn_totals(each, seed))
    )
    whole = {name: column.sum(axis=-1) for name, column in counts.columns.items()}
    most_events = np.fmax(whole["reference_events"], whole["predicted_events"])
    for metric in metrics:
        if pooled:
            value, draws = metric.value(total), metric.value(drawn)
            weights = metric.ratio(by_speaker)[1]
        else:
            value, draws = (
                divide(sums[metric.name], sums[f"{metric.name} defined"]) for sums in (total, drawn)
            )
            weights = by_speaker[f"{metric.name} defined"]
        per_event = divide(1, np.fmin(metric.ratio(whole)[1], most_events))
        yield Resampled(
            metric,
            counts.with_overall(counts.blanked(value)),
            counts.with_overall(counts.blanked(draws)),
            counts.with_overall(effective_number(weights), np.min),
            1 / counts.with_overall(per_event, _variance_of_mean),
        )


def variance(draws: Floats, speakers: Floats) -> Floats:
    """Over the resamples in which the value is defined.

    Resampling n speakers shows only (n - 1) / n of the variance, which matters when n is 4.
    """
    squares = defined_mean((draws - defined_mean(draws)[..., None]) ** 2)
    # Rounded, so that speakers who agree exactly give zero on every processor.
    return np.round(squares, 20) * speakers / (speakers - 1)


def drawn_totals(by_speaker: Floats, seed: int) -> Floats:
    """Sums over the last axis, the speakers, which becomes the resample."""
    # Unlike a Generator's, this stream is the same in every release of numpy.
    random, size = np.random.RandomState(seed), by_speaker.shape[-1]
    rows = by_speaker.reshape(-1, size)
    totals = np.empty((len(rows), RESAMPLES))
    for start in range(0, RESAMPLES, _BLOCK):
        picks = random.randint(size, size=(_BLOCK, size), dtype=np.int64)
        cells = (picks + size * np.arange(_BLOCK)[:, None]).ravel()
        times = np.bincount(cells, minlength=picks.size).reshape(picks.shape)
        totals[:, start : start + _BLOCK] = rows @ times.T.astype(float)
    return totals.reshape(*by_speaker.shape[:-1], RESAMPLES)


def effective_number(weights: Floats) -> Floats:
    """One over the mean share of the data that a speaker holds, weighted as in the variance.

    It is their number if all are equal. Kish's formula, which weights by the share and not by its
    square, gave intervals that were too narrow when a few speakers held much of the data.
    """
    squares = weights * weights
    number = divide(weights.sum(axis=-1) * squares.sum(axis=-1), (squares * weights).sum(axis=-1))
    return np.where((weights > 0).sum(axis=-1) > 1, np.maximum(number, 2), np.nan)


def _variance_of_mean(variances: Floats, axis: int, keepdims: bool) -> Floats:
    return np.asarray(np.sum(variances, axis, keepdims=keepdims) / variances.shape[axis] ** 2)
