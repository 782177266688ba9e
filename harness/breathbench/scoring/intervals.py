"""95% intervals from the bootstrap's variance.

The bootstrap's own percentiles are far too narrow with a few speakers, and have no width at all
when each of them scores 1. So the variance goes into a score interval with Student's t, much as
Korn and Graubard do for clustered surveys: a true value is kept if the estimate is within t of the
standard errors that it would have there.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from breathbench.scoring.bootstrap import Resampled, variance
from breathbench.scoring.metrics import Floats, divide

ALPHA = 0.05


def interval(resampled: Resampled) -> tuple[Floats, Floats]:
    """The lower and upper bounds. They are NaN where fewer than two speakers contribute."""
    metric, value = resampled.metric, resampled.value
    t_squared = stdtrit(resampled.speakers - 1, 1 - ALPHA / 2) ** 2
    reach = t_squared * variance(resampled.draws, resampled.speakers)
    if metric.best == "zero":
        return value - np.sqrt(reach), value + np.sqrt(reach)
    if metric.unit:
        # An error's variance is taken to grow with its size, which keeps the interval above zero.
        step = np.where(value == 0, reach, divide(reach, value)) / 2
        half = np.sqrt(reach + step**2)
        return np.maximum(value + step - half, 0), value + step + half
    # Wilson's interval, for as many independent trials as would give this variance.
    spread = value * (1 - value)
    step = np.where(reach == 0, t_squared / resampled.events, divide(reach, spread))
    if metric.of_events:
        step = np.maximum(step, ndtri(1 - ALPHA / 2) ** 2 / resampled.events)
    centre, half = value + step / 2, np.sqrt(step * spread + step**2 / 4)
    low, high = (centre - half) / (1 + step), (centre + half) / (1 + step)
    return np.clip(low, 0, value), np.clip(high, value, 1)
