from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import lognorm

from breathbench_plugins.neural.decoder import Duration, viterbi


def path_score(path, posteriors, durations, switch):
    segments = [(label, len(list(run))) for label, run in groupby(path)]
    return (
        np.log(posteriors[np.arange(len(path)), path], dtype=float).sum()
        + sum(durations[label].log_density(np.array(length)) for label, length in segments)
        + (len(segments) - 1) * np.log(switch)
    )


def random_problem(seed, classes, frames, longest):
    random = np.random.default_rng(seed)
    posteriors = random.dirichlet(np.full(classes, 0.5), frames).clip(1e-6).astype(np.float32)
    durations = [
        Duration(random.uniform(0, np.log(longest)), random.uniform(0.3, 1)) for _ in range(classes)
    ]
    return posteriors, durations, random.uniform(0.05, 1)


@given(st.integers(0, 10**6), st.sampled_from([(2, 1), (2, 5), (2, 8), (3, 2), (3, 5), (4, 4)]))
def test_it_finds_what_exhaustive_search_finds(seed, shape):
    classes, frames = shape
    problem = random_problem(seed, classes, frames, 4)
    best = max(path_score(list(p), *problem) for p in product(range(classes), repeat=frames))
    assert path_score(viterbi(*problem), *problem) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize(
    ("count", "held"), [(63, 1), (64, 9), (65, 1), (128, 5), (300, 1), (700, 30), (900, 200)]
)
def test_pruning_and_blocks_lose_nothing_on_long_input(classes, count, held):
    posteriors, durations, switch = random_problem(count + classes, classes, count, 3 * held + 9)
    posteriors = posteriors.repeat(held, axis=0)[:count]
    totals = np.vstack([np.zeros(classes), np.log(posteriors, dtype=float).cumsum(axis=0)])
    entering, ending = np.zeros((count + 1, classes)), np.zeros(classes)
    for stop in range(1, count + 1):
        for c, duration in enumerate(durations):
            prior = duration.log_density(np.arange(stop, 0, -1))
            ending[c] = (entering[:stop, c] + totals[stop, c] - totals[:stop, c] + prior).max()
        entering[stop] = [np.delete(ending, c).max() + np.log(switch) for c in range(classes)]
    problem = posteriors, durations, switch
    assert path_score(viterbi(*problem), *problem) == pytest.approx(ending.max(), abs=1e-3)


@pytest.mark.parametrize("certainty", [0.51, 0.999])
@pytest.mark.parametrize("speech", [Duration(5.3, 0.8), Duration(3, 0.3), Duration(8, 2)])
def test_five_minutes_of_speech_get_no_invented_breath(certainty, speech):
    posteriors = np.tile(np.float32([certainty, 1 - certainty]), (30_000, 1))
    assert not viterbi(posteriors, [speech, Duration(3.5, 0.4)], 0.1).any()


def test_the_prior_is_the_fitted_log_normal_up_to_its_99th_percentile():
    lengths = np.random.default_rng(0).lognormal(3.5, 0.5, 5000).round().astype(int)
    duration = Duration.fit(lengths)
    assert duration == pytest.approx((3.5, 0.5), abs=0.02)
    peer = lognorm(duration.deviation, scale=np.exp(duration.mean))
    frames = np.arange(1, 400)
    expected = peer.logpdf(np.minimum(frames, peer.ppf(0.99)))
    np.testing.assert_allclose(duration.log_density(frames), expected, atol=2e-3)
