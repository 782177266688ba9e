import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from breathbench import (
    Card,
    Condition,
    InputError,
    Rule,
    format_leaderboard,
    leaderboard,
    plot_leaderboard,
    save_result,
)
from breathbench.leaderboards.groups import groups_of
from breathbench.results.result import Setup, Tuning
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
    text = format_leaderboard(board, "markdown")
    assert "First place is open: good is tied with twin, near." in text
    rows = [[cell.strip() for cell in line.split("|")] for line in text.splitlines() if "|" in line]
    assert [row[4] for row in rows[2:7]] == [
        "twin, near",
        "good, near",
        "good, twin",
        "none",
        "none",
    ]
    for metric in ("total_duration_error", "duration_bias"):
        assert list(ranks(*leaderboard(result, metric=metric)))[-2:] == ["fair", "blind"]
    assert "blind" not in ranks(*leaderboard(result, metric="onset_error"))
    assert set(ranks(*leaderboard(result, label="speech")).values()) == {(1, 1, 5)}


def test_a_tie_that_only_the_correction_makes_is_said_to_be_one(make_result):
    found = {f"b{i}": [5, 4, 2, 5, 3] for i in range(5)} | {"a": [6] * 5}
    assert (
        "a is tied with all others. Without correcting for all 15 pairs, it is tied with none."
        in format_leaderboard(leaderboard(make_result(found)))
    )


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
    rule = "match iou, overlap {}, tolerance 0.1 s, pooled".format
    assert [board.apart for board in boards[:4]] == [
        "",
        "the reference labels",
        f"the scoring rule ({rule(0.6)}, not {rule(0.5)})",
        "the condition (snr=10, seed 0, not clean)",
    ]
    fewer = format_leaderboard(leaderboard([results[0], make_result({"a": [1]})]))
    assert "It differs in the recordings." in fewer
    assert "take" not in fewer


def test_folders_of_results_and_namesakes(make_result, tmp_path):
    for i, folder in enumerate(["new", "x/old", "y/old", ".staged"]):
        save_result(make_result({"a": [6 - i] * 3, f"b{i}": [0] * 3}), tmp_path / folder)
    (board,) = leaderboard([tmp_path, tmp_path / "new"])
    assert list(ranks(board)) == ["a (new)", "a (old)", "a (old) #2", "b0", "b1", "b2"]


def test_a_newer_card_holds_beside_a_result_from_before_its_fields(make_result, tmp_path):
    save_result(make_result({"a": [6, 5]}), tmp_path / "old")
    header = json.loads((file := tmp_path / "old/result.json").read_text())
    for name in ("description", "spliced", "drafted_by"):
        del header["dataset"][name]
    file.write_text(json.dumps(header))
    card = Card(name="toy", description="Cut and joined", spliced=True, drafted_by="b")
    (board,) = leaderboard([tmp_path / "old", make_result({"b": [4, 3]}, card=card)])
    assert (board.caveats.spliced, board.caveats.drafted_by) == (True, "b")
    assert "Dataset: Cut and joined" in format_leaderboard(board)


def test_the_seed_fixes_the_intervals(make_result):
    result = make_result(FOUND)
    first, again, other = (figure(*leaderboard(result, seed=s), "fair") for s in (1, 1, 2))
    assert first["low"] == again["low"] != other["low"]
    assert first["low"] == pytest.approx(other["low"], abs=0.01)


def test_a_board_ranks_by_a_class_that_is_marked(make_result, caplog):
    result = make_result(FOUND, marked=[0] * 8)
    (board,) = leaderboard(result)
    assert (board.label, len(ranks(board)), caplog.text.count("ranked")) == ("speech", 2, 0)
    assert board.metric == "time_f1"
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
    text = format_leaderboard(board)
    assert text.count("Ranked by") == text.count("F1 by dose on noise, synthetic data") == 1
    assert re.search(r"\n10 mg +2 +1 +12 +0.957 +0.000\n", text)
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
        settings_chosen_on=["other data"],
        failures={"take1": "broke on take1"},
    )
    text = format_leaderboard(
        leaderboard(replace(result, segmenters=[info])), "markdown", full=True
    )
    (row,) = [line for line in text.splitlines() if "| some corpus" in line]
    assert [cell.strip() for cell in row.split("|")[1:-1]] == [
        "a (!)",
        "some corpus",
        "other data",
        r"model=m.onnx, extra=\['n.bin'\], level=3",
        "numpy 2.1",
        "1",
        "120x",
    ]
    assert "take1" not in text


def test_a_paired_difference_is_students_and_shows_what_the_ranking_does_not(make_result):
    shifts = {"old": [12, 9, 14, 11, 13, 10], "new": [3, 4, 2, 5, 3, 3]}
    found = {name: [(6, n / 100) for n in each] for name, each in shifts.items()}
    (board,) = leaderboard(make_result(found))
    row = board.compare("new", "old").set_index(["label", "metric"]).loc["breath", "onset_error"]
    expected = stats.ttest_rel(*(np.array(shifts[name]) / 100 for name in ("new", "old")))
    assert [row["low"], row["high"]] == pytest.approx(expected.confidence_interval(), abs=0.002)
    assert ranks(board) == {"new": (1, 1, 2), "old": (1, 1, 2)}
    assert re.search(r"onset error +0.033 +0.115 +-0.082 \(.*\) +A\n", format_leaderboard(board))
    with pytest.raises(InputError, match="Did you mean 'new'"):
        board.compare("nev", "old")


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 12])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_differences_mirror_each_other_and_their_intervals_match_the_test(make_result, size):
    random = np.random.default_rng(size)
    found = {
        n: [(random.integers(k, 7), random.random() / 5) for _ in range(size)]
        for n, k in [("a", 0), ("b", 4)]
    }
    (board,) = leaderboard(make_result(found))
    one, other = board.compare("a", "b"), board.compare("b", "a")
    np.testing.assert_allclose(one[["value", "low"]], -other[["value", "high"]], atol=1e-9)
    values = board.figures.pivot_table("value", ["label", "metric"], "segmenter")
    expected = (values["a"] - values["b"]).reindex(one.set_index(["label", "metric"]).index)
    np.testing.assert_allclose(one["value"], expected, atol=1e-9)
    unsigned = one[one["metric"] != "duration_bias"]
    apart = (unsigned["low"] > 0) | (unsigned["high"] < 0)
    assert apart.tolist() == (unsigned["p_value"] < 0.05).tolist()


def test_nobody_is_ranked_where_there_is_no_breath_to_find(make_result):
    result = make_result({"right": [6, 0], "invents": [6, 2]}, marked=[6, 0])
    for label in ("breath", "overall"):
        (board,) = leaderboard(result, by="speaker", label=label)
        assert [len(ranks(group)) for group in board.groups] == [2, 0]
        assert re.search(r"person1 +1 +1 +0 +0 false +2 false", format_leaderboard(board))
    (board,) = leaderboard(result, by="speaker", metric="total_duration_error")
    assert list(ranks(board.groups[1])) == ["right", "invents"]


@pytest.mark.parametrize(
    ("values", "bins", "expected"),
    [
        ("1 2 3 4 5 6 7 8 9,5 10 11 12 NA", None,
         "under 4:3|4 to under 7:3|7 to under 10:3|10 and over:3|NA:1"),
        ("85% 30% 50% -2", [80, 50], "under 50:2|50 to under 80:1|80 and over:1"),
        ("2 10 1 2", None, "1:1|2:2|10:1"),
        ("1 1 1 1 2", 2, "under 2:4|2 and over:1"),
        ("1 2 3 4 5 6 7 8 9", 0, "|".join(f"{n}:1" for n in range(1, 10))),
        ("950 1,200 10", 2, "under 950:1|950 and over:1|1,200:1"),
    ],
)  # fmt: skip
def test_numbers_are_binned(make_result, values, bins, expected):
    sources = {f"take{i}": SimpleNamespace(columns={"x": v}) for i, v in enumerate(values.split())}
    groups = groups_of(make_result({"a": [1] * len(sources)}), "x", sources, bins)
    assert "|".join(f"{name}:{len(rows)}" for name, rows in groups.items()) == expected


def test_the_overview_has_real_data_first_and_tuned_figures_beside_the_defaults(make_result):
    card = Card(name="ward", description="Patients reading")
    plain, tuned = (
        make_result(found, card=card, marked=[6] * 7 + [5])
        for found in ({"a": FOUND["fair"]}, {"a (tuned)": [(n, 0.05) for n in FOUND["good"]]})
    )
    tuning = Tuning(
        label="breath",
        metric="event_f1",
        on="2 folds by speaker",
        tried=50,
        ranges={"level": "0..1"},
        chosen=[{"level": 0.6}, {"level": 0.2}],
    )
    info = replace(tuned.segmenters[0], tuning=tuning, settings_chosen_on=["ward's first week"])
    curve = pd.DataFrame({"segmenter": "a", "label": "breath", "threshold": [0.9, 0.1]}).assign(
        precision=[1, 0.5], recall=[0.2, 1], average_precision=0.625
    )
    results = [make_result({"a": [5] * 8}), replace(plain, precision_recall=curve)]
    boards = leaderboard([*results, replace(tuned, segmenters=[info])])
    text = format_leaderboard(boards)
    assert re.search(
        r"ward \(real\) +ward tuned +toy \(synthetic\)\n.*\na +0.694 +\*0.957† +\*0.909\n", text
    )
    assert "ward: Patients reading." in text
    assert re.search(r"a† +0.694 +0.957 +0.262 \(.*\) +level\n", text)
    assert "level=0.2 to 0.6" in format_leaderboard(boards, full=True)
    assert "the best of 50 settings by breath event F1, on 2 folds by speaker" in text
    assert "other segmenter. This dataset helped to choose its settings." in text
    assert re.search(r" AP .*(\n.*){2}\n2 +a .* 0.625 ", text)
    assert "a,breath,average_precision,0.625," in format_leaderboard(boards, "csv")
    assert b"a, AP 0.625" in plot_leaderboard(boards, chart="precision-recall")
