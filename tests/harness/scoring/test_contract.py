"""Worked answers: from the two files of cases, and by hand."""

import json
import math
from pathlib import Path

import pytest

from breathbench import InputError, Rule, score_segments


def values(references, predictions, annotated=(), column="value", **rule):
    scores = score_segments(
        dict(enumerate(references)), dict(enumerate(predictions)), Rule(**rule), annotated=annotated
    )
    return scores.set_index(["label", "metric"])[column].to_dict()


def breaths(*intervals):
    return [(start, end, "breath") for start, end in intervals]


CASES = [
    case
    for name in ("cases.json", "sliver-cases.json")
    for case in json.loads(Path(__file__).with_name(name).read_text())
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_worked_answers(case):
    sides = ([r[side] for r in case["recordings"]] for side in ("reference", "prediction"))
    got = values(*sides, **case["options"])
    for label, expected in case["expected"].items():
        assert len(expected) == 14
        for metric, value in expected.items():
            wanted = pytest.approx(math.nan if value is None else value, abs=1e-9, nan_ok=True)
            assert got[label, metric] == wanted, (label, metric)


@pytest.mark.parametrize(
    ("event", "ignored", "kept"),
    [
        ((1, 2), (1.25, 3), 1),
        ((1, 2), (1.249999, 3), 0),
        ((1, 1.2), (1.1, 3), 1),
        ((1, 1.2), (1.099999, 3), 0),
        ((1, 1.01), (1.01, 3), 1),
        ((1, 3), (1.1, 2), 1),
    ],
)
def test_a_sliver_is_short_and_under_half_on_either_side(event, ignored, kept):
    sides = [[*breaths(event), (*ignored, "ignore")]], [breaths(event)]
    for column in ("reference_events", "predicted_events"):
        assert values(*sides, column=column)["breath", "event_f1"] == kept


def test_cough_is_scored_where_it_is_marked_and_never_enters_overall(caplog):
    both = [(0, 1, "speech"), (1, 2, "breath")]
    predictions = [[*both, (3, 4, "cough"), (7, 8, "cough")]]
    unmarked = values([both], predictions)
    assert {label for label, _ in unmarked} == {"breath", "speech", "overall"}
    assert not caplog.text
    sides = [[*both, (3, 4, "cough")]], predictions
    for average in ("pooled", "recording"):
        got = values(*sides, average=average)
        assert (got["cough", "event_precision"], got["overall", "event_precision"]) == (0.5, 1)
    assert values(*sides, column="predicted_events")["overall", "event_f1"] == 2
    assert values([both], predictions, annotated=["cough"])["cough", "event_f1"] == 0


def test_every_metric_by_hand():
    got = values([breaths((1, 2), (4, 4.5), (7, 8))], [breaths((1.25, 2.05), (3.9, 4.5), (9, 9.1))])
    expected = {
        "event_precision": 2 / 3,
        "event_recall": 2 / 3,
        "event_f1": 2 / 3,
        "time_precision": 1.25 / 1.5,
        "time_recall": 1.25 / 2.5,
        "time_f1": 2.5 / 4,
        "onset_error": 0.175,
        "offset_error": 0.025,
        "boundary_hit_rate": 3 / 6,
        "duration_error": 0.15,
        "total_duration_error": 1.0,
        "duration_bias": -1.0,
        "time_iou": 1.25 / 2.75,
        "matched_iou": (0.75 / 1.05 + 0.5 / 0.6) / 2,
    }
    assert {metric: got["breath", metric] for metric in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rule", "pairs"),
    [
        ({"match": "iou"}, 0),
        ({"match": "iou", "overlap": 0.2}, 1),
        ({"match": "iou", "overlap": 0.2001}, 0),
        ({"match": "reference", "overlap": 0.25}, 1),
        ({"match": "reference", "overlap": 0.26}, 0),
        ({"match": "shorter"}, 1),
        ({"match": "shorter", "overlap": 0.51}, 0),
        ({"match": "collar", "tolerance": 0.3}, 1),
        ({"match": "collar", "tolerance": 0.299999}, 0),
    ],
)
def test_each_rule_at_its_threshold(rule, pairs):
    got = values([breaths((0.3, 0.7))], [breaths((0.6, 0.8))], **rule)
    assert got["breath", "event_recall"] == pairs


def test_no_difference_on_a_grid_is_lost_to_floating_point():
    references = [breaths((i / 100, i / 100 + 1)) for i in range(2000)]
    predictions = [breaths((i / 100 + 0.05, i / 100 + 1.05)) for i in range(2000)]
    got = values(references, predictions, match="collar", tolerance=0.05)
    assert got["breath", "event_f1"] == got["breath", "boundary_hit_rate"] == 1


def test_a_tie_goes_to_the_earlier_pair():

    got = values([breaths((1, 2))], [breaths((0.9, 1.23), (1.77, 2.1))], overlap=0)
    assert got["breath", "onset_error"] == pytest.approx(0.1)


def test_mean_over_recordings_skips_undefined_values():
    speech = [(5, 6, "speech")]
    references = [breaths((0, 1)) + speech, breaths((0, 1), (2, 3)) + speech, speech]
    predictions = [breaths((0, 1)) + speech, breaths((0, 1)) + speech, []]
    mean = values(references, predictions, average="recording")
    spread = values(references, predictions, average="recording", column="std")
    assert mean["breath", "event_recall"] == 0.75
    assert spread["breath", "event_recall"] == pytest.approx(0.5 / math.sqrt(2))
    assert mean["overall", "event_recall"] == pytest.approx((0.75 + 2 / 3) / 2)
    assert spread["overall", "event_recall"] == pytest.approx(0.25 / math.sqrt(2))
    assert values(references, predictions)["breath", "event_recall"] == pytest.approx(2 / 3)


def test_a_class_without_reference_events_is_unscored_unless_declared(caplog):
    sides = [[(0, 1, "speech")]], [[(0, 1, "speech"), *breaths((1, 2), (3, 4))]]
    got = values(*sides)
    assert math.isnan(got["breath", "event_f1"])
    assert math.isnan(got["overall", "event_f1"])
    assert "2 predicted breath events went unscored" in caplog.text
    assert values(*sides, annotated=["breath"])["breath", "event_f1"] == 0


def test_touching_rows_can_stay_apart():
    sides = [breaths((0, 1), (1, 2))], [breaths((0, 1), (1, 1.5), (1.4, 2))]
    assert values(*sides, column="pairs")["breath", "event_f1"] == 1
    assert values(*sides, column="pairs", keep_touching=True)["breath", "event_f1"] == 2


def test_boundaries_never_reach_into_another_recording():
    got = values([breaths((0, 1)), []], [[], breaths((0, 1))], tolerance=1_000_000)
    assert got["breath", "boundary_hit_rate"] == 0


def test_a_long_chain_of_contested_pairs():
    count = 20_000
    reference = breaths(*((i, i + 0.9) for i in range(count)))
    prediction = breaths(*((i + 0.5, i + 1.45) for i in range(count)))
    assert values([reference], [prediction], overlap=0)["breath", "event_f1"] == 1


@pytest.mark.parametrize(
    ("segment", "message"),
    [
        ((2, 1, "breath"), "before the start"),
        ((math.nan, 1, "breath"), "not a time"),
        ((0, math.inf, "breath"), "not a time"),
        ((-0.06, 1, "breath"), "before the audio"),
        ((0, 1, "breth"), "Did you mean 'breath'"),
        ((0, 1), "start, end, label"),
    ],
)
def test_bad_segments_are_refused(segment, message):
    with pytest.raises(InputError, match=message):
        score_segments({"a": breaths((0, 1))}, {"a": [segment]})


def test_a_missing_recording_is_refused():
    with pytest.raises(InputError, match="Only one side has b"):
        score_segments({"a": [], "b": []}, {"a": []})


@pytest.mark.parametrize(
    "rule", [{"overlap": 50}, {"overlap": math.nan}, {"tolerance": -1}, {"match": "IoU "}]
)
def test_bad_rules_are_refused(rule):
    with pytest.raises(InputError):
        Rule(**rule)
