"""Folders as releases saved them, from the synthetic demo. Never regenerate them: add new ones."""

from pathlib import Path

import pytest

import breathbench

ONE, TWO = Path(__file__).parent / "1", Path(__file__).parent / "2"


def test_a_result_of_format_1_opens_whole(tmp_path):
    result = breathbench.load_result(ONE / "result")
    (segmenter,) = result.segmenters
    assert segmenter.given == {"min_breath": 0.1}
    breaths = [s for found in result.predictions[segmenter.name].values() for s in found]
    assert sum(segment.label == "breath" for segment in breaths) == 46
    (board,) = breathbench.leaderboard([result])
    f1 = board.figures.query("label == 'breath' and metric == 'event_f1'")["value"]
    assert f1.tolist() == [pytest.approx(2 * 31 / (40 + 46)), 0]
    breathbench.save_result(result, tmp_path)
    breathbench.assert_no_drift(ONE / "result", tmp_path)
    again = breathbench.load_result(tmp_path)
    assert (again.classes, again.kept_slivers) == (("breath", "speech"), False)
    assert again.counts.equals(result.counts)


def test_a_result_of_format_2_opens_whole(tmp_path):
    result = breathbench.load_result(TWO / "result")
    assert (result.dataset.spliced, result.kept_slivers) == (True, False)
    assert [segmenter.own_output for segmenter in result.segmenters] == [0, 1]
    assert result.predictions["drafts"]["flite-awb-loud"] == [(0, 0.15, "cough"), (3, 3.2, "cough")]
    (board,) = breathbench.leaderboard([result], label="cough")
    f1 = board.figures.query("label == 'cough' and metric == 'event_f1'")["value"]
    assert f1.tolist() == [2 * 2 / (2 + 3), 0, 0]
    breathbench.save_result(result, tmp_path)
    breathbench.assert_no_drift(TWO / "result", tmp_path)


def test_a_model_of_format_1_segments_and_remembers_what_it_heard():
    spec = f"autoencoder:model={ONE / 'autoencoder'}"
    breath = breathbench.run("demo", spec).iloc[0]
    assert (breath["predicted_events"], breath["pairs"]) == (49, 40)
    with pytest.raises(breathbench.InputError, match="trained on"):
        breathbench.run("demo", spec, split="train")
