"""Curves and average precision, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import breathbench
from breathbench import Segment, Segmentation
from breathbench.core.probabilities import Probabilities
from breathbench.scoring.precision_recall import precision_recall


def packed(values, hop, offset):
    return Probabilities.of(Segmentation([], {"breath": np.asarray(values)}, hop, offset))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("hop", "offset"), [(10, 0), (32, 16)])
def test_it_agrees_with_scikit_learn_on_milliseconds(seed, hop, offset):
    rng = np.random.default_rng(seed)
    references, found, truth, scores = {}, [], [], []
    for name in "abc":
        # Off the frames' grid. Ignored time covers one breath and part of a long one.
        edges = np.sort(rng.choice(8000, 12, replace=False)).reshape(-1, 2).tolist()
        breaths, ignored = [*edges, (9000, 9100), (10000, 11000)], (8507, 10303)
        references[name] = [Segment(a / 1000, b / 1000, "breath") for a, b in breaths]
        references[name].append(Segment(*np.divide(ignored, 1000), "ignore"))
        marked = np.zeros(12_000, bool)
        for start, end in breaths:
            marked[start:end] = True
        values = 1 / (1 + np.exp(-4 * rng.normal(marked[::hop] * 1.5, 1)))
        found.append(packed(values, hop / 1000, offset / 1000))
        frame = np.minimum((np.arange(12_000) - offset + hop // 2) // hop, values.size - 1)
        truth += np.delete(marked, slice(*ignored)).tolist()
        scores += np.delete(values[frame], slice(*ignored)).tolist()

    curve = precision_recall(references, [12] * 3, {"s": found}, ["breath", "speech"])
    assert set(curve["label"]) == {"breath"}
    assert 20 < len(curve) <= 102
    expected = average_precision_score(truth, scores)
    assert curve["average_precision"].unique() == pytest.approx([expected], abs=5e-4)
    truth, scores = np.array(truth), np.array(scores)
    for point in curve.query("1e-4 < threshold < 0.9999").itertuples():
        over = truth[scores >= point.threshold]
        assert point.precision == pytest.approx(over.mean(), abs=1e-4)
        assert point.recall == pytest.approx(over.sum() / truth.sum(), abs=1e-4)


def test_a_failed_recording_counts_as_zero_throughout():
    references = {name: [Segment(0, 1, "breath")] for name in "ab"}
    found = {"half": [packed([0.9, 0.1], 1, 0.5), None], "none": [None, None]}
    curve = precision_recall(references, [2, 2], found, ["breath"])
    assert set(curve["segmenter"]) == {"half"}
    assert curve["average_precision"].iloc[0] == 0.5 * 1 + 0.5 * 0.5
    assert curve[["threshold", "precision", "recall"]].iloc[-1].tolist() == [0, 0.5, 1]


def test_a_result_keeps_the_curves_whether_cached_or_saved(tmp_path):
    first = breathbench.benchmark("demo", ["breathgru-plus", "stft"], out=tmp_path, jobs=1)
    curves = first.precision_recall
    assert set(curves["segmenter"]) == {"breathgru-plus"}
    assert curves.query("label == 'speech'")["average_precision"].min() > 0.9
    assert breathbench.benchmark("demo", "breathgru-plus", jobs=1).precision_recall.equals(curves)
    assert np.allclose(
        breathbench.load_result(tmp_path).precision_recall.iloc[:, 2:], curves.iloc[:, 2:]
    )
    assert (tmp_path / "precision_recall.csv").stat().st_size < 15_000
