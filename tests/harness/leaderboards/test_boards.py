import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from breathbench import (
    Condition,
    InputError,
    Rule,
    format_leaderboard,
    leaderboard,
    save_result,
)
from breathbench.results.model import Setup
from breathbench.scoring.metrics import METRICS

KEYS = ["segmenter", "label", "metric"]
FOUND = {"fair": [3, 4, 2, 5, 3, 1, 4, 3], "good": [6, 6, 5, 6, 6, 4, 6, 6]}


def figure(board, segmenter, metric="event_f1", label="breath"):
    return board.figures.set_index(KEYS).loc[segmenter, label, metric]


def ranks(board):
    rows = board.figures.drop_duplicates("segmenter").dropna(subset="rank")
    return {r.segmenter: (r.rank, r.best_rank, r.worst_rank) for r in rows.itertuples()}


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(0, 6), st.floats(0, 0.4), st.sampled_from("abc ")),
        min_size=1,
        max_size=7,
    ),
    st.sampled_from(["pooled", "recording"]),
    st.sampled_from(list(METRICS)),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_figures_are_the_scores_and_lie_in_their_intervals(make_result, rows, average, metric):
    marked, found, shifts, speakers = zip(*rows, strict=True)
    result = make_result(
        {"a": list(zip(found, shifts, strict=True)), "b": marked},
        [speaker.strip() for speaker in speakers],
        Rule(average=average),
        marked=marked,
    )
    (board,) = leaderboard(result, metric=metric)
    scores = result.scores.merge(board.figures, on=KEYS)
    assert len(scores) == len(result.scores)
    np.testing.assert_allclose(scores["value_x"], scores["value_y"], atol=1e-12)
    bounded = board.figures.dropna(subset="low")
    assert bounded["value"].between(bounded["low"] - 1e-12, bounded["high"] + 1e-12).all()
    assert all(best <= rank <= worst for rank, best, worst in ranks(board).values())
    assert "nan" not in format_leaderboard(board, "markdown")


def test_the_interval_and_the_test_agree_with_students(make_result):
    """With one recording a speaker, a mean over recordings is a textbook case."""
    found = {name: [(6, 0.01 * n) for n in each] for name, each in FOUND.items()}
    found["good"] = [(6, 0.01 * n) for n in [4, 3, 4, 6, 3, 3, 4, 5]]
    (board,) = leaderboard(make_result(found | {"x": FOUND["fair"]}), metric="duration_bias")
    bias = (np.array(FOUND["fair"]) - 6) / 2
    row, expected = figure(board, "x", "duration_bias"), stats.ttest_1samp(bias, 0)
    assert (row["low"], row["high"]) == pytest.approx(expected.confidence_interval(), abs=0.03)

    (board,) = leaderboard(make_result(found), metric="onset_error")
    paired = stats.ttest_rel(*([shift for _, shift in each] for each in found.values()))
    assert board.p_values.loc["fair", "good"] == pytest.approx(paired.pvalue, rel=0.2)


def test_ranks_follow_the_direction_and_ties_are_shown(make_result):
    found = {"blind": [0] * 8, "twin": FOUND["good"], **FOUND, "near": [6, 6, 6, 5, 6, 4, 6, 5]}
    (board,) = leaderboard(result := make_result(found))
    assert ranks(board) == {
        "good": (1, 1, 3),
        "twin": (1, 1, 3),
        "near": (3, 1, 3),
        "fair": (4, 4, 4),
        "blind": (5, 5, 5),
    }
    assert (
        "good is tied with twin; near. Ties between neighbouring ranks: 2 of 4"
        in format_leaderboard(board)
    )
    for metric in ("total_duration_error", "duration_bias"):
        assert list(ranks(*leaderboard(result, metric=metric)))[-2:] == ["fair", "blind"]
    assert "blind" not in ranks(*leaderboard(result, metric="onset_error"))
    assert set(ranks(*leaderboard(result, label="speech")).values()) == {(1, 1, 5)}


def test_four_speakers_who_agree_exactly_prove_little(make_result):
    (board,) = leaderboard(make_result({"all": [6] * 4, "most": [5] * 4}))
    assert figure(board, "all")["low"] < 0.8
    assert ranks(board) == {"all": (1, 1, 2), "most": (2, 1, 2)}
    assert "With only 4 speakers" in format_leaderboard(board)


def test_speakers_are_resampled_whole_and_other_cases_say_so(make_result):
    found = {"a": [6] * 8 + [1] * 8 + [5] * 8}

    def width_and_text(speakers):
        (board,) = leaderboard(make_result(found, speakers))
        return figure(board, "a")["high"] - figure(board, "a")["low"], format_leaderboard(board)

    whole, text = width_and_text(["P1", "p01"] * 4 + ["p2"] * 8 + ["p3"] * 8)
    assert "3 speakers" in text
    alone, text = width_and_text(None)
    assert whole > 2 * alone
    assert "No speaker id is known for the recordings" in text
    assert "With one speaker, recordings are resampled" in width_and_text(["p"] * 24)[1]
    assert "is known for 8 recordings" in width_and_text(["p"] * 16 + [""] * 8)[1]


def test_curves_equal_a_rescoring_and_breath_time_adds_up(make_result):
    found = {"a": [(6, 0.02), (5, -0.2), (6, 0.3)]}
    (board,) = leaderboard(make_result(found))
    (other,) = leaderboard(make_result(found, rule=Rule(overlap=0.3, tolerance=0.2)))
    for curve, metric in [
        ("event_f1_at_0.3", "event_f1"),
        ("boundary_hit_rate_within_0.2", "boundary_hit_rate"),
    ]:
        assert figure(board, "a", curve)["value"] == figure(other, "a", metric)["value"]
        assert figure(board, "a", curve)["value"] != figure(board, "a", metric)["value"]
    shares = [
        figure(board, "a", f"time_{kind}")["value"] for kind in ("found", "confused", "missed")
    ]
    # Five early breaths are the only ones that cover speech, and speech covers no breath.
    assert shares == pytest.approx([5.58 / 9, 0, 3.42 / 9])
    assert figure(board, "(all speech)", "time_confused")["value"] == 1
    assert figure(board, "(all speech)", "time_f1", "speech")["value"] == pytest.approx(2 / 3)


def test_recordings_pair_by_sound_whatever_their_names_and_order(make_result):
    same = {"sounds": list("aabcdefg"), "marked": [6, 3, 6, 5, 6, 4, 6, 6]}
    (together,) = leaderboard(make_result(FOUND, **same))
    renamed = make_result({"good": FOUND["good"]}, None, order=-1, **same)
    (merged,) = leaderboard([renamed, make_result({"fair": FOUND["fair"]}, **same)])
    pd.testing.assert_frame_equal(merged.figures, together.figures)
    pd.testing.assert_frame_equal(merged.p_values, together.p_values)


def test_only_comparable_results_share_a_board(make_result):
    results = [
        make_result(FOUND),
        make_result(FOUND, marked=[5] * 8),
        make_result(FOUND, rule=Rule(overlap=0.6)),
        make_result(FOUND, setup=Setup(condition=Condition.parse("snr=10"))),
        make_result({"a": [1] * 8}, rule=Rule(match="collar", overlap=0.1)),
        make_result({"b": [2] * 8}, rule=Rule(match="collar", overlap=0.9)),
    ]
    boards = leaderboard(results)
    assert [len(board.segmenters) for board in boards] == [2] * 5
    assert "toy, synthetic data, snr=10 (match iou" in format_leaderboard(boards[3])


def test_folders_of_results_and_namesakes(make_result, tmp_path):
    for i, folder in enumerate(["new", "x/old", "y/old", ".staged"]):
        save_result(make_result({"a": [6 - i] * 3, f"b{i}": [0] * 3}), tmp_path / folder)
    (board,) = leaderboard([tmp_path, tmp_path / "new"])
    assert list(ranks(board)) == ["a (new)", "a (old)", "a (old) #2", "b0", "b1", "b2"]


def test_the_seed_fixes_the_intervals(make_result):
    result = make_result(FOUND)
    first, again, other = (figure(*leaderboard(result, seed=s), "fair") for s in (1, 1, 2))
    assert first["low"] == again["low"] != other["low"]
    assert first["low"] == pytest.approx(other["low"], abs=0.01)


def test_a_board_ranks_by_a_class_that_is_marked(make_result, caplog):
    result = make_result(FOUND, marked=[0] * 8)
    (board,) = leaderboard(result)
    assert (board.label, len(ranks(board)), caplog.text.count("ranked")) == ("speech", 2, 0)
    for format in ("table", "html"):
        assert "breath time went" not in format_leaderboard(board, format)
    assert leaderboard(result, label="breath")[0].label == "speech"
    assert "toy has no breath scores, so it is ranked by speech" in caplog.text


def test_by_splits_on_a_manifest_column(clinic):
    (board,) = leaderboard(clinic / "result", by="dose")
    assert [(g.group, g.recordings) for g in board.groups] == [
        ("5 mg", 4),
        ("10 mg", 2),
        ("(blank)", 2),
    ]
    assert figure(board.groups[1], "good", "event_recall")["value"] == 11 / 12
    assert "noise, synthetic data, dose = 5 mg" in format_leaderboard(board)
    with pytest.raises(InputError, match=r"Unknown column 'dos'.*Dose"):
        leaderboard(clinic / "result", by="dos")


def test_by_finds_a_dataset_that_was_moved_and_renamed(clinic, tmp_path):
    result = shutil.copytree(clinic / "result", tmp_path / "result")
    assert [g.group for g in leaderboard(result, by="speaker")[0].groups][1] == "patient1x"
    with pytest.raises(InputError, match="--dataset"):
        leaderboard(result, by="dose")
    moved = shutil.copytree(clinic / "data", tmp_path / "moved")
    for file in list(moved.glob("visit0x.*")):
        file.rename(file.with_stem("zero"))
    manifest = moved / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("visit0x", "zero"))
    (here,), (there,) = (
        leaderboard(clinic / "result", by="dose"),
        leaderboard(result, by="dose", dataset=moved),
    )
    assert format_leaderboard(there) == format_leaderboard(here)
    with pytest.raises(InputError, match="no such dataset"):
        leaderboard(clinic / "result", by="dose", dataset=tmp_path / "typo")


def test_each_row_describes_its_segmenter(make_result, tmp_path):
    result = make_result({"a": [3, 4]})
    info = replace(
        result.segmenters[0],
        parameters={"model": tmp_path / "m.onnx", "extra": [str(tmp_path / "n.bin")], "level": 3},
        versions={"numpy": "2.1"},
        training_data=["some corpus"],
        failures={"take1": "broke on take1"},
    )
    text = format_leaderboard(leaderboard(replace(result, segmenters=[info])), "markdown")
    (row,) = [line for line in text.splitlines() if "some corpus" in line]
    assert [cell.strip() for cell in row.split("|")[1:-1]] == [
        "a (!)",
        "some corpus",
        r"model=m.onnx, extra=\['n.bin'\], level=3",
        "numpy 2.1",
        "1",
        "120x",
    ]
    assert "take1" not in text
