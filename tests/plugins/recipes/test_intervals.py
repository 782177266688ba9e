import numpy as np
import pytest

from recipes.intervals import f1, resampled_f1


def test_seeds_and_speakers_both_widen_an_interval():
    alike = np.tile([3, 4, 4], (3, 20, 1))
    assert f1(alike.sum(axis=1)).tolist() == [0.75] * 3
    assert resampled_f1(alike) == pytest.approx(0.75)
    one_bad_seed, one_bad_speaker = alike.copy(), alike.copy()
    one_bad_seed[0, :, 0] = one_bad_speaker[:, 0, 0] = 0
    for counts, share, draws in ((one_bad_seed, 1 / 3, 3), (one_bad_speaker, 1 / 20, 20)):
        binomial = 0.75 * np.sqrt(share * (1 - share) / draws)
        assert resampled_f1(counts).std() == pytest.approx(binomial, rel=0.05)
