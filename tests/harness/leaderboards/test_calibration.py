"""Do the intervals cover, and are equals called ties? Simulated on synthetic counts.

Run this file as a script for the tables in docs/leaderboard.md.
"""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import expit

from breathbench.reports.tables import Table
from breathbench.scoring.bootstrap import resample
from breathbench.scoring.counts import Counts
from breathbench.scoring.intervals import interval
from breathbench.scoring.metrics import METRICS
from breathbench.scoring.ranking import holm, paired, rank


class Corpus(NamedTuple):
    speakers: int
    recordings: float  # a speaker, on average
    breaths: float  # a recording, on average
    even: bool = False


CORPORA = {
    "4 speakers, 36 breaths": Corpus(4, 3, 3, even=True),
    "4 uneven speakers, 120 breaths": Corpus(4, 3, 10),
    "6 uneven speakers, 54 breaths": Corpus(6, 3, 3),
    "33 uneven speakers, 91 breaths": Corpus(33, 125 / 33, 91 / 125),
    "60 uneven speakers, 6,800 breaths": Corpus(60, 453 / 60, 15),
}
CHECKED = ["event_f1", "event_recall", "time_f1", "onset_error", "duration_bias"]
# The log odds that a breath is found: from about a fifth of them to nearly all.
SKILLS = np.array([-1.5, 0, 1.5, 3.5])


def simulate(random, corpus, skills):
    """Counts and speakers. Speakers differ in difficulty, for all segmenters and for each alone."""
    mean = corpus.recordings
    sizes = random.geometric(1 / mean, corpus.speakers)
    speakers = np.repeat(np.arange(corpus.speakers), int(mean) if corpus.even else sizes)

    def by_speaker(common, own):
        shared = random.normal(0, common, (2, corpus.speakers))
        return (shared + random.normal(0, own, (len(skills), *shared.shape)))[..., speakers]

    rate = corpus.breaths * random.gamma(6, 1 / 6, (2, corpus.speakers))[:, speakers]
    odds = skills[:, None, None] + by_speaker(0.8, 0.5)
    marked = np.broadcast_to(random.poisson(rate), odds.shape)
    pairs = random.binomial(marked, expit(odds))
    false = random.poisson(
        0.5 * corpus.breaths * expit(-skills[:, None, None] + by_speaker(0.6, 0.5))
    )
    found_us, missed_us, false_us = (
        random.gamma(6 * n, 7e4) for n in (pairs, marked - pairs, false)
    )
    shared_us = found_us * expit(1.5 + by_speaker(0.4, 0.3))
    counts = {
        "recordings": np.ones(odds.shape),
        "reference_events": marked,
        "predicted_events": pairs + false,
        "pairs": pairs,
        "reference_us": found_us + missed_us,
        "predicted_us": shared_us + false_us,
        "shared_us": shared_us,
        "onset_error_us": random.gamma(pairs, 4e4 * np.exp(by_speaker(0.3, 0.2))),
    }
    classes = ["breath", "speech"]
    return Counts(list(skills), classes, classes, counts), speakers


def true_values(random, corpus, metrics, average):
    everyone = simulate(random, corpus._replace(speakers=20_000), SKILLS)[0].columns
    if average == "pooled":
        totals = {name: column.sum(axis=-1) for name, column in everyone.items()}
        truth = np.array([metric.value(totals) for metric in metrics])
    else:
        truth = np.array([np.nanmean(metric.value(everyone), axis=-1) for metric in metrics])
    return np.concatenate([truth, truth.mean(axis=-1, keepdims=True)], axis=-1)


def coverage(corpus, average, trials, metrics=CHECKED):
    """By metric, skill and label: how often ours, and plain percentiles, hold the true value."""
    random, metrics = np.random.default_rng(1), [METRICS[name] for name in metrics]
    truth = true_values(random, corpus, metrics, average)
    held, given = np.zeros((2, *truth.shape)), np.zeros(truth.shape)
    for seed in range(trials):
        counts, speakers = simulate(random, corpus, SKILLS)
        for i, each in enumerate(resample(counts, speakers, metrics, average, seed)):
            low, high = interval(each)
            below = (each.draws < truth[i, ..., None]).sum(axis=-1)
            place = below / np.maximum(np.isfinite(each.draws).sum(axis=-1), 1)
            given[i] += np.isfinite(low)
            held[0, i] += (low <= truth[i]) & (truth[i] <= high)
            held[1, i] += np.isfinite(low) & (abs(place - 0.5) <= 0.475)
    return held / given


def paired_coverage(corpus, trials, metrics=CHECKED):
    """By metric: how often the interval of a difference for breath holds the true difference."""
    random, metrics = np.random.default_rng(3), [METRICS[name] for name in metrics]
    truth, pairs = true_values(random, corpus, metrics, "pooled")[..., 0], np.triu_indices(4, 1)
    held, given = np.zeros((2, len(metrics)))
    for seed in range(trials):
        counts, speakers = simulate(random, corpus, SKILLS)
        for i, each in enumerate(resample(counts, speakers, metrics, "pooled", seed)):
            _, low, high, _ = paired(each, 0, len(SKILLS))
            true = np.subtract.outer(truth[i], truth[i])
            held[i] += ((low <= true) & (true <= high))[pairs].sum()
            given[i] += np.isfinite(low)[pairs].sum()
    return held / given


def separated(corpus, skills, trials, metric="event_f1", average="pooled"):
    """The share of boards on which any two segmenters are told apart."""
    random, found = np.random.default_rng(2), 0
    for seed in range(trials):
        counts, speakers = simulate(random, corpus, np.array(skills))
        (each,) = resample(counts, speakers, [METRICS[metric]], average, seed)
        found += (rank(each, 0, len(skills)).best_rank > 1).any()
    return found / trials


@pytest.mark.parametrize("average", ["pooled", "recording"])
@pytest.mark.parametrize("name", ["4 speakers, 36 breaths", "33 uneven speakers, 91 breaths"])
def test_intervals_cover_and_are_not_needlessly_wide(name, average):
    ours, _ = coverage(CORPORA[name], average, 120, ["event_f1", "onset_error"])
    for metric in ours:
        assert 0.925 <= metric.mean() <= 0.99


def test_plain_percentiles_would_fail_that_check():
    _, percentiles = coverage(CORPORA["4 speakers, 36 breaths"], "pooled", 60, ["event_f1"])
    assert percentiles.mean() < 0.88


@pytest.mark.parametrize("name", ["4 speakers, 36 breaths", "33 uneven speakers, 91 breaths"])
def test_paired_intervals_cover(name):
    for share in paired_coverage(CORPORA[name], 120, ["event_f1", "onset_error"]):
        # With four speakers they are wide, as the test that they match is cautious.
        assert 0.925 <= share <= (0.99 if CORPORA[name].speakers > 4 else 1)


@pytest.mark.parametrize("name", ["4 speakers, 36 breaths", "33 uneven speakers, 91 breaths"])
def test_equal_segmenters_are_tied(name):
    assert separated(CORPORA[name], [1.0] * 8, 150) <= 0.05


def test_a_real_difference_is_found():
    assert separated(CORPORA["33 uneven speakers, 91 breaths"], [0.0, 2.0], 50) >= 0.8


def test_holm_on_a_worked_example():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def _report(trials=1000):
    covered, tied = [], []
    for name, corpus in CORPORA.items():
        for average in ("pooled", "recording"):
            ours, percentiles = coverage(corpus, average, trials)
            figures = [*ours.mean(axis=(1, 2)), ours.min(), percentiles[0].mean()]
            covered.append([name, average, *(f"{share:.1%}" for share in figures)])
        boards = [([1.0] * 2, "event_f1"), ([1.0] * 8, "event_f1"), ([1.0] * 8, "time_f1")]
        boards += [([1.0] * 8, "onset_error"), ([0.0, 2.0], "event_f1")]
        tied.append([name, *(f"{separated(corpus, s, trials, m):.1%}" for s, m in boards)])
    headers = ["corpus", "average", *CHECKED, "worst case", "percentiles"]
    print(Table("Coverage", headers, covered, text_columns=2).render("table"))
    headers = ["corpus", "2 equal", "8 equal", "8, time F1", "8, onset error", "2 unequal"]
    shares = [[n, *(f"{s:.1%}" for s in paired_coverage(c, 250))] for n, c in CORPORA.items()]
    print(Table("Coverage of differences", ["corpus", *CHECKED], shares).render("table"))
    print(Table("Boards with a separation", headers, tied).render("table"))


if __name__ == "__main__":
    _report()
