"""Ranks, and which of them the data cannot tell apart."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from breathbench.scoring.bootstrap import Resampled, variance
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import Floats, divide


class Ranking(NamedTuple):
    """By segmenter. All are NaN for one whose value is undefined."""

    rank: Floats
    # The ranks that remain possible, given who is clearly better and who is clearly worse.
    best_rank: Floats
    worst_rank: Floats
    # For each two segmenters, corrected for the number of pairs.
    p_values: Floats


def rank(resampled: Resampled, label: int, segmenters: int) -> Ranking:
    """Rank the first `segmenters` segmenters on one label."""
    metric = resampled.metric
    # Rounded, so that the order of a sum cannot separate equal values.
    merit = np.round(metric.merit(resampled.value[:segmenters, label]), 12)
    draws = metric.merit(resampled.draws[:segmenters, label])
    lead, ranked = merit[:, None] - merit, np.isfinite(merit)

    own = resampled.speakers[:segmenters, label]
    speakers = np.minimum.outer(own, own)
    spread = np.stack([variance(row - draws, n) for row, n in zip(draws, speakers, strict=True)])
    p = 2 * stdtr(speakers - 1, -divide(abs(lead), np.sqrt(spread)))
    # The same lead for every speaker leaves no variance to go by, only the sign test.
    p = np.where(spread == 0, 2 * 0.5**speakers, p)
    if metric.of_events:
        # However well the speakers agree, a lead of three events is three tosses of a coin.
        events = resampled.events[:segmenters, label]
        p = np.maximum(p, 2 * ndtr(-np.sqrt(abs(lead) * np.minimum.outer(events, events))))
    p = np.where((lead == 0) | np.isnan(p), 1, p)

    pairs = np.nonzero(np.triu(np.isfinite(lead), 1))
    corrected = np.full(lead.shape, np.nan)
    corrected[pairs] = corrected[pairs[::-1]] = holm(p[pairs])
    clear = corrected <= ALPHA
    places = (
        1 + (lead < 0).sum(axis=1),
        1 + (clear & (lead < 0)).sum(axis=1),
        ranked.sum() - (clear & (lead > 0)).sum(axis=1),
    )
    place, best, worst = (np.where(ranked, each, np.nan) for each in places)
    return Ranking(place, best, worst, corrected)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction, which holds however the tests depend on each other."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1))
    return np.minimum(corrected, 1)
