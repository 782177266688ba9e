"""Agreement statistics, with 95% intervals from the bootstrap over speakers.

Each statistic is a function of sums over recordings, so resampling speakers only adds up their
sums. As for scores, the bootstrap gives a variance, and the interval uses Student's t.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, stdtrit

from breathbench.scoring.bootstrap import drawn_totals, effective_number, variance
from breathbench.scoring.events import Integers
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import Floats, divide

DEVIATIONS = 1.96
_PAIRED = ("reference_mean", "other_mean", "bias", "lower_limit", "upper_limit", "icc")


class Estimate(NamedTuple):
    """NaN where it is undefined. An interval takes at least two speakers."""

    value: float
    low: float = np.nan
    high: float = np.nan


class _Bootstrap:
    """`addends` has a column for each recording. `sums` has their totals, and then each draw's."""

    def __init__(self, addends: Floats, weights: Floats, speakers: Integers, seed: int) -> None:
        speakers = np.unique(speakers, return_inverse=True)[1]
        by_speaker = np.array([np.bincount(speakers, row) for row in addends], float)
        self.sums = np.column_stack([by_speaker.sum(axis=1), drawn_totals(by_speaker, seed)])
        self.speakers = effective_number(np.bincount(speakers, weights).astype(float))
        self.t = float(stdtrit(self.speakers - 1, 1 - ALPHA / 2))

    def variance(self, values: Floats) -> float:
        return float(variance(values[1:], self.speakers))

    def plain(self, values: Floats) -> Estimate:
        half = self.t * np.sqrt(self.variance(values))
        return Estimate(values[0], values[0] - half, values[0] + half)

    def correlation(self, values: Floats) -> Estimate:
        """On Fisher's z scale, where the spread depends little on the value."""
        z = np.arctanh(np.clip(values, -1 + 1e-9, 1 - 1e-9))
        # A draw in which the sides agree exactly, as counts often do, has no finite z.
        low, high = np.tanh(self.plain(np.minimum(z, z[0] + 1))[1:])
        return Estimate(values[0], np.minimum(low, values[0]), np.maximum(high, values[0]))


def paired(reference: Floats, other: Floats, speakers: Integers, seed: int) -> dict[str, Estimate]:
    """Bland and Altman's bias and limits, and ICC(2,1), for one measure of the same recordings.

    >>> found = paired(np.array([1.0, 2, 6]), np.array([2.0, 4, 9]), np.arange(3), seed=0)
    >>> [round(float(found[name].value), 2) for name in ("bias", "upper_limit", "icc")]
    [2.0, 3.96, 0.8]
    """
    if not len(other):
        return dict.fromkeys(_PAIRED, Estimate(np.nan))
    differences, means, ones = other - reference, (other + reference) / 2, np.ones(len(other))
    # Squares are taken about a central value, which keeps their sums precise.
    centred = np.array([each - np.median(each) for each in (differences, means)])
    draws = _Bootstrap(
        np.vstack([ones, reference, other, centred, centred**2]), ones, speakers, seed
    )
    n, sums, squares = draws.sums[0], draws.sums[3:5], draws.sums[5:]
    biases = np.median(differences) + sums[0] / n
    of_differences, of_means = np.round(divide(squares - sums**2 / n, n - 1), 18).clip(min=0)
    # The mean squares of a two-way analysis of variance with two raters.
    rows, raters, error = 2 * of_means, n * biases**2 / 2, of_differences / 2
    icc = divide(rows - error, rows + error + 2 * (raters - error) / n)
    bias = draws.plain(biases)
    lower, upper = _limits(bias, _deviation(of_differences, len(other), draws))
    estimates = *map(draws.plain, draws.sums[1:3] / n), bias, lower, upper, draws.correlation(icc)
    return dict(zip(_PAIRED, estimates, strict=True))


def kappa(confusions: Floats, speakers: Integers, seed: int) -> Estimate:
    """Cohen's, from frames counted by recording, the reference's class and the other's class."""
    frames = confusions.sum(axis=(1, 2))
    draws = _Bootstrap(confusions.reshape(len(frames), -1).T, frames, speakers, seed)
    shares = divide(draws.sums, draws.sums.sum(axis=0)).reshape(*confusions.shape[1:], -1)
    chance = (shares.sum(axis=0) * shares.sum(axis=1)).sum(axis=0)
    return draws.correlation(divide(np.trace(shares) - chance, 1 - chance))


def _deviation(variances: Floats, recordings: int, draws: _Bootstrap) -> Estimate:
    """A chi-squared interval, with the degrees of freedom that the variance's spread implies."""
    spread = draws.variance(variances) * (draws.t / DEVIATIONS) ** 2
    freedom = np.clip(
        2 * variances[0] ** 2 / spread if spread else np.inf, 2, max(recordings - 1, 1)
    )
    bounds = variances[0] * freedom / chdtri(freedom, [ALPHA / 2, 1 - ALPHA / 2])
    return Estimate(*np.sqrt([variances[0], *bounds]))


def _limits(bias: Estimate, deviation: Estimate) -> tuple[Estimate, Estimate]:
    """The two intervals combine by recovering their variances, as in Zou's MOVER."""
    reach, least, most = (DEVIATIONS * each for each in deviation)
    inward, outward = np.hypot(bias.high - bias.value, [reach - least, most - reach])
    lower, upper = bias.value - reach, bias.value + reach
    return (
        Estimate(lower, lower - outward, lower + inward),
        Estimate(upper, upper - inward, upper + outward),
    )
