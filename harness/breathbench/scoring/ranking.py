"""Paired differences between segmenters, and the ranks that the data cannot tell apart."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from breathbench.scoring.bootstrap import Resampled
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import Floats, divide


class Paired(NamedTuple):
    """Each segmenter, in rows, minus each other one. All are NaN where either is undefined."""

    value: Floats
    low: Floats
    high: Floats
    # Of this comparison alone. For a bias, it is about which is nearer to zero.
    p_value: Floats


class Ranking(NamedTuple):
    """By segmenter. All are NaN for one whose value is undefined."""

    rank: Floats
    # The ranks that remain possible, given who is clearly better and who is clearly worse.
    best_rank: Floats
    worst_rank: Floats
    # For each two segmenters, corrected for the number of pairs.
    p_values: Floats


def paired(resampled: Resampled, label: int, segmenters: int) -> Paired:
    """The first `segmenters` segmenters on one label, with 95% intervals that match the test."""
    metric, own = resampled.metric, np.s_[:segmenters, label]
    values, draws = resampled.value[own], resampled.draws[own]
    speakers, events = (
        np.minimum.outer(each[own], each[own]) for each in (resampled.speakers, resampled.events)
    )
    difference, lead = _differences(values), abs(_differences(metric.merit(values)))
    error = _standard_errors(draws, speakers)
    of_lead = _standard_errors(abs(draws), speakers) if metric.best == "zero" else error
    # The same lead for every speaker leaves no variance to go by, only the sign test.
    signs = 2 * 0.5**speakers
    p = np.where(of_lead == 0, signs, 2 * stdtr(speakers - 1, -divide(lead, of_lead)))
    half = stdtrit(speakers - 1, 1 - ALPHA / 2) * error
    if metric.of_events:
        # However well the speakers agree, a lead of three events is three tosses of a coin.
        p, z = np.maximum(p, 2 * ndtr(-np.sqrt(lead * events))), ndtri(1 - ALPHA / 2)
        half = np.maximum(half, z * np.sqrt(np.maximum(lead * (1 - lead), z**2 / events) / events))
    half = np.where((error == 0) & (difference != 0) & (signs > ALPHA), np.nan, half)
    most = np.inf if metric.unit else 1
    low, high = np.clip([difference - half, difference + half], -most, most)
    p = np.where((lead == 0) | np.isnan(p), 1, p)
    return Paired(difference, low, high, np.where(np.isnan(lead), np.nan, p))


def rank(resampled: Resampled, label: int, segmenters: int) -> Ranking:
    """Rank the first `segmenters` segmenters on one label."""
    lead = _differences(resampled.metric.merit(resampled.value[:segmenters, label]))
    ranked, pairs = np.isfinite(lead.diagonal()), np.nonzero(np.triu(np.isfinite(lead), 1))
    corrected = np.full(lead.shape, np.nan)
    corrected[pairs] = corrected[pairs[::-1]] = holm(
        paired(resampled, label, segmenters).p_value[pairs]
    )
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


def _differences(values: Floats) -> Floats:
    # Rounded, so that the order of a sum cannot separate equal values.
    return np.subtract.outer(rounded := np.round(values, 12), rounded)


def _standard_errors(draws: Floats, speakers: Floats) -> Floats:
    """Of each difference, over the resamples that define both sides. See `bootstrap.variance`.

    Matrix products give every pair's sums at once, where subtracting would take a pass for each.
    """
    defined = np.isfinite(draws)
    x, both = np.where(defined, draws, 0), defined.astype(float)
    number, sums, squares = both @ both.T, x @ both.T, (x * x) @ both.T
    size = divide(squares + squares.T, number)
    spread = size - divide(2 * x @ x.T, number) - divide(sums - sums.T, number) ** 2
    spread = np.where(spread <= 1e-13 * size, 0, spread)  # no more than rounding error
    return np.asarray(np.sqrt(spread * speakers / (speakers - 1)))
