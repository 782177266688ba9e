import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
            "breaths_per_minute": 3,
            "breath_mean_s": 1,
            "breath_median_s": 1,
            "phrases": 2,
            "phrase_mean_s": 3,
            "phrase_median_s": 3,
            "breath_share": 0.1,
            "speech_share": 0.275,
            "other_share": 0.625,
            "coughs": 0,
            "ignored_s": 0,
        }
    )


def test_nothing_to_measure_is_undefined():
    silent, empty = summarise([], 5), summarise([], 0)
    assert (silent["breaths"], silent["other_share"]) == (0, 1)
    assert math.isnan(summarise([(0, 9, "ignore"), (1, 2, "speech")], 5)["speech_share"])
    assert math.isnan(silent["phrase_mean_s"])
    assert math.isnan(empty["breaths_per_minute"])
    assert math.isnan(empty["other_share"])


def test_ignored_time_is_left_out_and_ends_a_phrase():
    segments = [(0, 50, "speech"), (10, 40, "ignore"), (20, 21, "breath"), (50, 51, "breath")]
    row = summarise([*segments, (9.99, 11, "cough")], 60)
    assert (row["breaths"], row["breaths_per_minute"], row["coughs"]) == (1, 2, 0)
    assert (row["phrases"], row["phrase_mean_s"]) == (2, 10)
    assert (row["duration_s"], row["ignored_s"], row["other_share"]) == (60, 30, 0.3)


def test_the_rate_is_of_pauses_for_breath_while_speaking():
    breathing = [(at, at + 0.5, "breath") for at in range(1, 7)]
    assert summarise(breathing, 10)["breaths"] == 6
    assert math.isnan(summarise(breathing, 10)["breaths_per_minute"])
    assert summarise([*breathing, (3.6, 3.9, "speech")], 10)["breaths_per_minute"] == 12
    assert summarise([(0, 5, "speech")], 10)["breaths_per_minute"] == 0


def test_a_cough_is_counted_and_is_no_part_of_a_phrase():
    row = summarise([(0, 5, "speech"), (2, 3, "cough")], 10)
    assert (row["coughs"], row["phrases"], row["phrase_mean_s"]) == (1, 2, 2)
    assert (row["speech_share"], row["other_share"]) == (0.4, 0.6)


LABELS = st.sampled_from(["breath", "speech", "cough", "ignore"])


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 40), LABELS), max_size=12))
def test_shares_add_up_to_one(rows):
    row = summarise([(at / 10, (at + length) / 10, label) for at, length, label in rows], 10)
    assert sum(row[name] for name in row if name.endswith("_share")) == pytest.approx(1, abs=1e-5)
