import shutil
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

import breathbench
from breathbench_plugins.breathgru import BreathGRU


@pytest.fixture(scope="module")
def segmenter():
    loaded = BreathGRU()
    loaded.load()
    return loaded


@pytest.fixture(scope="module")
def reading():
    recording = breathbench.load_dataset("demo").split("test").recordings[0]
    return breathbench.read_audio(recording.audio), recording.reference


@pytest.mark.parametrize("length", [0, 160, 3000, 250_000])
@pytest.mark.parametrize("gain", [0, 1e-5, 100])
def test_two_classes_cover_any_audio(segmenter, reading, length, gain):
    found = segmenter.segment((np.resize(reading[0], length) * gain).clip(-1, 1))
    assert sum(end - start for start, end, _ in found) == pytest.approx(length / 16_000)
    assert all(a.end == b.start and a.label != b.label for a, b in pairwise(found))
    np.testing.assert_allclose(sum(found.probabilities.values()), 1, atol=1e-5)


def test_it_meets_its_figures_on_real_speech(shared):
    scores = breathbench.run(shared / "data/respiro-dev", ["breathgru"], match="shorter", jobs=1)
    value = scores.set_index(["label", "metric"]).value
    assert value["breath", "event_recall"] >= 0.83
    assert value["breath", "event_f1"] >= 0.7
    assert value["breath", "time_recall"] >= 0.7
    assert value["speech", "time_f1"] >= 0.965


def test_it_reaches_the_paper_s_figures_on_phones(shared):
    scores = breathbench.run(shared / "data/phone-dev", ["breathgru"], match="iou", jobs=1)
    value = scores.set_index(["label", "metric"]).value
    assert value["breath", "event_recall"] >= 0.83
    assert value["breath", "event_f1"] >= 0.61
    assert value["breath", "time_recall"] >= 0.95


def test_windows_hardly_change_the_output(segmenter, reading):
    samples = np.resize(reading[0], 40 * 16_000)
    whole = BreathGRU(window=None)
    whole.load()
    windowed, unwindowed = (s.segment(samples).probabilities["breath"] for s in (segmenter, whole))
    assert ((windowed > 0.5) == (unwindowed > 0.5)).mean() > 0.995


@pytest.mark.parametrize("damaged", ["network.onnx", "settings.json"])
def test_a_damaged_model_is_bad_input(damaged, tmp_path):
    folder = shutil.copytree(BreathGRU.shipped_model, tmp_path / "model")
    (folder / damaged).write_text("{")
    with pytest.raises(breathbench.InputError, match="not a breathgru model"):
        BreathGRU(model=folder).load()


def test_heavy_libraries_wait_until_they_are_needed():
    script = """
import sys
from breathbench_plugins.breathgru import BreathGRU
from breathbench_plugins.breathgru_plus import BreathGRUPlus
assert "numpy" not in sys.modules
import numpy
for segmenter in BreathGRU(), BreathGRUPlus():
    segmenter.load()
    segmenter.segment(numpy.ones(1600, "f4"))
assert not {"torch", "librosa", "onnx", "scipy", "numba"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
