"""Two results, with predictions that the tests move about."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from breathbench import Condition, InputError, Rule, check
from breathbench.drift.config import DriftConfig, Jitter
from breathbench.results.result import Setup


def shifted(seconds):
    """Later in some recordings and earlier in others, by `seconds[index of recording]`."""
    return lambda i, segments: [(a + seconds[i], b + seconds[i], c) for a, b, c in segments]


def late(seconds):
    return shifted([seconds] * 12)


def only(label):
    return lambda _, segments: [segment for segment in segments if segment.label == label]


def nudged(recording, index, seconds, move=lambda _, segments: segments):
    """One boundary moves, and with it the neighbour's if they touch."""

    def nudge(i, segments):
        segments = move(i, segments)
        at = [time for segment in segments for time in segment[:2]][index % (2 * len(segments))]
        step = seconds * (i == recording)
        return [(a + step * (a == at), b + step * (b == at), c) for a, b, c in segments]

    return nudge


def verdicts(report):
    return {(d.label, d.metric): d.verdict for d in report.segmenters[0].differences}


def test_a_shift_is_caught_where_every_mean_hides_it(result):
    """10 ms early becomes 10 ms late, so each absolute error stays as it was."""
    report = check(result(late(-0.01)), result(late(0.01)), accept_improvements=True)
    assert verdicts(report) == {
        ("breath", "boundary_shift"): "moved",
        ("speech", "boundary_shift"): "moved",
    }
    assert report.drifted


@settings(max_examples=15)
@given(
    st.lists(st.floats(-0.03, 0.03), min_size=12, max_size=12),
    st.lists(st.sampled_from([-0.02, 0.02]), min_size=12, max_size=12),
)
def test_any_shift_of_20_ms_is_caught(result, errors, shifts):
    moved = [error + shift for error, shift in zip(errors, shifts, strict=True)]
    report = check(result(shifted(errors)), result(shifted(moved)))
    shifts = [d.new for d in report.segmenters[0].differences if d.metric == "boundary_shift"]
    assert shifts == pytest.approx([0.02, 0.02], abs=1e-5)


@settings(max_examples=20)
@given(
    st.integers(0, 11),
    st.integers(0, 15),
    st.sampled_from([-0.032, -0.01, 0.01, 0.032]),
    st.sampled_from([Rule(), Rule(match="collar", average="recording")]),
)
def test_one_boundary_may_move_by_a_frame(result, recording, index, frame, rule):
    """Each boundary starts 95 ms late, so that a frame more also costs a hit or a pair."""
    before = late(0.095)
    report = check(
        result(before, rule=rule), result(nudged(recording, index, frame, before), rule=rule)
    )
    assert not report.drifted
    assert len(report.segmenters[0].movers) == 1


@pytest.mark.parametrize(
    ("seconds", "info", "config"),
    [
        (0.04, {}, None),
        (0.01, {"code": "edited"}, None),
        (0.01, {"weights": "swapped"}, None),
        (0.01, {"parameters": {"level": 1}}, None),
        (0.01, {}, DriftConfig(jitter=Jitter(share=0))),
    ],
)
def test_only_rounding_is_excused(result, seconds, info, config):
    baseline, move = result(late(0.095)), nudged(0, 0, seconds, late(0.095))
    assert check(baseline, result(move, **info), config=config).drifted


def test_jitter_does_not_hide_a_change_in_the_scorer(result):
    candidate = result(nudged(0, 0, 0.01))
    candidate.scores.loc[0, "value"] -= 0.01
    assert verdicts(check(result(), candidate)) == {("breath", "event_precision"): "worse"}


def test_one_lost_event_is_drift_and_its_recording_is_named(result, demo):
    lost = next(s for s in demo.recordings[4].reference if s.label == "breath")
    report = check(result(), result(lambda _, segments: [s for s in segments if s != lost]))
    assert verdicts(report)["breath", "event_recall"] == "worse"
    (mover,) = report.segmenters[0].movers
    assert mover.recording == demo.recordings[4].id
    assert mover.seconds == pytest.approx(lost.end - lost.start)


def test_the_recordings_that_moved_most_come_first(result, demo):
    report = check(result(), result(shifted([0, 0.01, 0.04, 0.02, *[0] * 8])))
    movers = [mover.recording for mover in report.segmenters[0].movers]
    assert movers == [demo.recordings[i].id for i in (2, 3, 1)]


def test_an_improvement_is_drift_unless_it_is_accepted(result):
    poor, good = result(late(0.05)), result()
    assert verdicts(check(poor, good))["breath", "onset_error"] == "better"
    assert verdicts(check(good, poor))["breath", "onset_error"] == "worse"
    assert check(poor, good).drifted
    assert not check(poor, good, accept_improvements=True).drifted
    assert check(good, poor, accept_improvements=True).drifted


def test_a_gain_does_not_pay_for_a_loss(result):
    def one_late(label):
        return lambda _, segments: [(a + 0.05 * (c == label), b, c) for a, b, c in segments]

    report = check(result(one_late("breath")), result(one_late("speech")), accept_improvements=True)
    assert verdicts(report)["breath", "time_recall"] == "better"
    assert report.drifted


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [(0.02, -0.01, "better"), (0.01, -0.02, "worse"), (0.01, -0.01, "moved")],
)
def test_a_bias_is_best_at_zero(result, old, new, verdict):
    def longer(seconds):
        return result(lambda _, segments: [(a, b + seconds, c) for a, b, c in segments])

    assert verdicts(check(longer(old), longer(new)))["breath", "duration_bias"] == verdict


def test_mending_one_bias_is_an_improvement_though_it_hid_another(result):
    def ends(breath):
        change = {"breath": breath, "speech": -0.02}
        return result(lambda _, segments: [(a, b + change[c], c) for a, b, c in segments])

    report = check(ends(0.03), ends(0), accept_improvements=True)
    assert verdicts(report)["overall", "duration_bias"] == "worse"
    assert not report.drifted


def test_a_baseline_that_has_lost_its_scores_does_not_pass(result):
    assert check(replace(result(), scores=result().scores[:3]), result()).drifted


def test_a_newly_undefined_value_fails_whatever_the_tolerance(result):
    loose = DriftConfig({"default": 1e9})
    report = check(result(), result(only("speech")), config=loose, accept_improvements=True)
    assert report.drifted
    assert set(verdicts(report).values()) == {"undefined"}
    assert set(verdicts(check(result(only("speech")), result(), config=loose)).values()) == {
        "better"
    }
    assert not check(result(only("speech")), result(only("speech"))).drifted


def test_a_changed_deviation_is_drift(result):
    rule = Rule(average="recording")
    candidate = result(rule=rule)
    candidate.scores.loc[0, "std"] += 0.01
    assert verdicts(check(result(rule=rule), candidate)) == {
        ("breath", "event_precision std"): "moved"
    }


def test_only_a_new_failure_is_drift(result):
    failing = result(failures={"flite-awb-loud": "ValueError"})
    assert check(result(), failing).segmenters[0].failures == [
        "New failure on flite-awb-loud: ValueError"
    ]
    assert check(result(), failing).drifted
    assert not check(failing, failing).drifted
    assert not check(failing, result()).drifted


def test_a_vanished_segmenter_is_drift_and_a_new_one_is_not(result):
    old, new = check(result(), result(name="other", plugin="other")).segmenters
    assert old.vanished
    assert old.drifted
    assert not new.drifted


def test_what_else_changed_is_listed_and_does_not_fail(result):
    baseline = result(parameters={"level": 1, "bands": [1, 2]}, versions={"torch": "2.8"})
    candidate = result(
        name="mine:level=2",
        parameters={"level": 2, "bands": (1, 2)},
        versions={"torch": "2.9"},
        setup=Setup(seed=1),
    )
    report = check(baseline, candidate)
    assert not report.drifted
    (mine,) = report.segmenters
    assert [(c.what, c.old, c.new) for c in mine.changes + report.changes] == [
        ("parameter level", "1", "2"),
        ("version of torch", "2.8", "2.9"),
        ("seed", "0", "1"),
    ]


def test_renamed_and_reordered_recordings_pair_by_their_sound(result, demo):
    renamed = demo.only(replace(r, id=str(i)) for i, r in enumerate(reversed(demo.recordings)))
    (mine,) = check(result(), result(dataset=renamed)).segmenters
    assert mine.differences == mine.movers == []


def test_another_rule_dataset_or_condition_cannot_be_compared(result, demo):
    first, *rest = demo.recordings
    for reason, other in {
        "rule differs.*overlap 0.5.*overlap 0.3": result(rule=Rule(overlap=0.3)),
        f"missing: {first.id}": result(dataset=demo.only(rest)),
        f"other audio: {first.id}": result(
            dataset=demo.only([replace(first, fingerprint="x"), *rest])
        ),
        "labels changed": result(dataset=demo.only([replace(first, reference=()), *rest])),
        "clean audio.*snr=10": result(setup=Setup(condition=Condition(snr=10))),
    }.items():
        with pytest.raises(InputError, match=reason):
            check(result(), other)
