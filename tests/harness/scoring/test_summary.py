import math

import pytest

from breathbench import summarise


def test_phrases_run_from_breath_to_breath_across_pauses():
    segments = [
        *[(1, 3, "speech"), (3.5, 5, "speech"), (5, 5.5, "breath")],
        *[(6, 7, "breath"), (7, 7.5, "breath"), (8, 10, "speech")],
    ]
    assert summarise(segments, 20) == pytest.approx(
        {
            "duration_s": 20,
            "breaths": 2,
            "breaths_per_minute": 6,
            "breath_mean_s": 1,
            "breath_median_s": 1,
            "phrases": 2,
            "phrase_mean_s": 3,
            "phrase_median_s": 3,
            "breath_share": 0.1,
            "speech_share": 0.275,
            "other_share": 0.625,
        }
    )


def test_nothing_to_measure_is_undefined():
    silent, empty = summarise([], 5), summarise([], 0)
    assert (silent["breaths_per_minute"], silent["other_share"]) == (0, 1)
    assert math.isnan(silent["phrase_mean_s"])
    assert math.isnan(empty["breaths_per_minute"])
    assert math.isnan(empty["other_share"])
