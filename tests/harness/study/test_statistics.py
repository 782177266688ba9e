import numpy as np
import pandas as pd
import pytest

from breathbench.study import statistics


def ratings(random, speakers, noise, counts):
    """Each speaker has two to six recordings, and a difference between the raters of their own."""
    who = np.repeat(np.arange(speakers), random.integers(2, 7, speakers))
    level, habit = random.normal(size=(2, speakers))[:, who]
    own, first, second = random.normal(size=(3, len(who)))
    reference = 10 + 2 * level + own + noise * first / 2
    other = 10.3 + 2 * level + own + noise * (habit + second / 2)
    if counts:
        return reference.round(), reference.round() + ((habit + second) / 4).round(), who
    return reference, other, who


@pytest.mark.parametrize("noise", [0.1, 1, 30])
def test_the_icc_is_pingouins(noise):
    pingouin = pytest.importorskip("pingouin")
    reference, other, who = ratings(np.random.default_rng(0), 6, noise, False)
    found = statistics.paired(reference, other, who, seed=0)
    long = pd.DataFrame({"a": reference, "b": other}).reset_index().melt("index")
    icc = pingouin.intraclass_corr(long, "index", "variable", "value").iloc[1]
    assert icc["Type"] in ("ICC2", "ICC(A,1)")
    assert found["icc"].value == pytest.approx(icc["ICC"], abs=1e-9)
    bias, reach = np.mean(other - reference), 1.96 * np.std(other - reference, ddof=1)
    values = [found[name].value for name in ("bias", "lower_limit", "upper_limit")]
    assert values == pytest.approx([bias, bias - reach, bias + reach])


@pytest.mark.parametrize(
    ("speakers", "noise", "counts"), [(5, 0.3, False), (25, 1.5, False), (10, 0.3, True)]
)
def test_intervals_cover_the_truth(speakers, noise, counts):
    random = np.random.default_rng(1)
    reference, other, _ = ratings(random, 100_000, noise, counts)
    bias, reach = np.mean(other - reference), 1.96 * np.std(other - reference)
    icc = 2 * np.cov(reference, other)[0, 1] / (reference.var() + other.var() + bias**2)
    truth = {"bias": bias, "lower_limit": bias - reach, "upper_limit": bias + reach, "icc": icc}
    hits, naive = [], []
    for _ in range(300):
        reference, other, who = ratings(random, speakers, noise, counts)
        found = statistics.paired(reference, other, who, seed=0)
        hits.append([found[name].low <= true <= found[name].high for name, true in truth.items()])
        differences = other - reference
        naive.append(abs(differences.mean() - bias) <= 2 * differences.std() / len(who) ** 0.5)
    assert all(0.92 <= share <= 0.99 for share in np.mean(hits, axis=0))
    assert np.mean(naive) < 0.88  # so the simulation would catch an interval over recordings


def test_kappas_interval_covers_the_truth():
    random = np.random.default_rng(2)

    def confusions(speakers):
        who = np.repeat(np.arange(speakers), 3)
        missed = random.beta(2, 8, speakers)[who]
        chances = np.array([0.75 + 0 * missed, 0.05 + 0 * missed, missed / 5, (1 - missed) / 5])
        return random.multinomial(500, chances.T).reshape(-1, 2, 2).astype(float), who

    chance = 0.8 * 0.79 + 0.2 * 0.21
    truth = (0.91 - chance) / (1 - chance)
    found = [statistics.kappa(*confusions(8), seed=0) for _ in range(300)]
    assert np.mean([low <= truth <= high for _, low, high in found]) == pytest.approx(
        0.95, abs=0.04
    )


def test_one_difference_among_equal_counts_still_bounds_the_icc():
    counts = np.arange(10.0)
    icc = statistics.paired(counts, counts + (counts == 3), np.arange(10), seed=0)["icc"]
    assert 0.8 < icc.low < icc.value < icc.high < 1


def test_what_cannot_be_estimated_is_undefined():
    same = np.full(4, 3.0)
    assert np.isnan(statistics.paired(same, same, np.arange(4), seed=0)["icc"].value)
    one_speaker = statistics.paired(same, same + np.arange(4), np.zeros(4, int), seed=0)
    assert one_speaker["bias"].value == 1.5
    assert np.isnan([estimate[1:] for estimate in one_speaker.values()]).all()
    assert np.isnan(statistics.paired(same[:1], same[:1], np.arange(1), 0)["upper_limit"].value)
